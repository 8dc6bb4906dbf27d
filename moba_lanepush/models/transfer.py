"""Training an encoder of another game's observations against a frozen decoder."""

import copy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from moba_lanepush.checks import require_known, whole_number
from moba_lanepush.data.feeds import Pools, generated_pools, transition_pools
from moba_lanepush.data.measures import decoded_fidelity
from moba_lanepush.data.pairs import Pairs, PairsLike, load_pairs
from moba_lanepush.encoder import (
    DECODER_GRAPH,
    DECODER_LOSS,
    SETTINGS,
    WEIGHTS,
    Encoder,
    SavedEncoder,
    load_saved_encoder,
    write_encoder_files,
)
from moba_lanepush.models.checkpoints import CHECKPOINT
from moba_lanepush.models.conv_a2e import ConvA2E
from moba_lanepush.models.export import (
    computation_digest,
    describe_space,
    export_encoder,
    load_model,
)
from moba_lanepush.models.machine import choose_device, training_process
from moba_lanepush.models.recipes import MUON
from moba_lanepush.models.students import Bounded, default_student
from moba_lanepush.models.training import fit
from moba_lanepush.storage import PathLike, checksum, job_folder

DEFAULT_UPDATES = 3_000
# Far from real embeddings the decoder's gradient misleads, so the distance must outweigh it.
LOSSES = {
    "both": {"decoder": 1, "distance": 30},
    DECODER_LOSS: {"decoder": 1},
    "distance": {"distance": 30},
}
_RECIPE = MUON._replace(batch_size=125, learning_rate=0.003)
_SAMPLE = 256


def _losses(teacher: ConvA2E, embeddings: Tensor, frames: Tensor) -> dict[str, Tensor]:
    """Return the decoder's loss, and the squared distance in units of each dimension's scale."""
    gaps = (embeddings - teacher.embed(frames)) / teacher.encoder.scales
    return {
        "decoder": teacher.objective.decoding_loss(teacher.decoder(embeddings), frames),
        "distance": gaps.square().sum(1).mean(),
    }


def _usual_frames(teacher: ConvA2E, seed: int) -> Pools:
    """Return frames like those that the teacher's objective learns from."""
    scenarios = teacher.objective.scenarios
    if not teacher.objective.is_sparse:
        return generated_pools(scenarios, seed)
    pools = transition_pools(scenarios, seed, lambda each: each[:1], ticks=0)
    return lambda index: np.ascontiguousarray(pools(index)["f0"])


def _student(network: nn.Module | None, teacher: ConvA2E, sample: Tensor) -> nn.Module:
    if network is None:
        return default_student(sample, teacher.encoder)
    student = Bounded(copy.deepcopy(network).cpu()).eval()
    try:
        shape = tuple(student(sample[:2]).shape)
    except RuntimeError as error:
        raise ValueError(
            f"the network fails on observations of shape {tuple(sample.shape[1:])}: {error}"
        ) from error
    if shape != (wanted := (2, teacher.architecture.size)):
        raise ValueError(f"the network must map 2 observations to shape {wanted}, not {shape}")
    return student


@torch.no_grad()
def _report(student: nn.Module, teacher: ConvA2E, saved: Encoder, pairs: Pairs) -> dict[str, float]:
    parts = map(pairs.look_up, np.array_split(pairs.held_out, len(pairs.held_out) // _SAMPLE + 1))
    outputs = [(student(torch.from_numpy(seen)), torch.from_numpy(true)) for seen, true in parts]
    embeddings, frames = map(torch.cat, zip(*outputs, strict=True))
    losses = {name: loss.item() for name, loss in _losses(teacher, embeddings, frames).items()}
    return losses | decoded_fidelity(saved, embeddings.numpy(), frames.numpy())._asdict()


def transfer_encoder(
    out: PathLike,
    pairs: PairsLike,
    encoder: PathLike | Encoder | None = None,
    network: nn.Module | None = None,
    *,
    loss: str = "both",
    updates: int = DEFAULT_UPDATES,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
    progress: bool = True,
) -> SavedEncoder:
    """Train an encoder of other observations into `encoder`'s space. The same call resumes it.

    Args:
        out: A new folder, which `load_encoder` then opens.
        pairs: An `.npz` of `observations` and `frames`, an iterable of (observations, frames)
            batches, or `"pixels"` for the pictures of `PixelView`.
        encoder: The Conv_A²E whose decoder and embedding space the new encoder shares.
        network: Your own module, from float32 observations to embeddings; a copy is trained.
        loss: `decoder` for the frozen decoder's loss, `distance` for the distance to `encoder`'s
            embedding, or `both`. The first alone gives a space of its own.
        updates: How many batches to learn from.
        batch_size: Pairs in a batch; by default 125.
        learning_rate: By default 0.003.
        seed: Decides the default network's initial weights and the order of the pairs.
        device: `auto`, `cpu` or `cuda`.
        threads: CPU threads; by default torch's own choice.
        progress: Whether to show a bar.
    """
    require_known("loss", loss, LOSSES)
    recipe, place = _RECIPE.changed(batch_size, learning_rate), choose_device(device)
    saved = load_saved_encoder(encoder)
    teacher = load_model(saved).requires_grad_(False)
    data = load_pairs(pairs, recipe.batch_size, seed, _usual_frames(teacher, seed))
    sample = torch.from_numpy(data.look_up(data.pools(0)[:_SAMPLE])[0])
    training = {"data": data.description, "loss": loss, **recipe.described(), "seed": seed}
    training["updates"] = whole_number("updates", updates, 1)

    def batch_loss(keys: NDArray[Any]) -> Tensor:
        seen, frames = (torch.from_numpy(each).to(place) for each in data.look_up(keys))
        terms = _losses(teacher, student(seen), frames)
        return torch.stack([weight * terms[name] for name, weight in LOSSES[loss].items()]).sum()

    with training_process(threads, seed, place):
        student = _student(network, teacher, sample)
        job = training | {"space": saved.embedding_space, "network": repr(student)}
        if network is not None:
            job["computation"] = computation_digest(student, sample[:2])
        with job_folder(out, "transfer", job) as folder:
            if not (folder / SETTINGS).exists():
                teacher.to(place), student.to(place)
                seconds = fit(student, batch_loss, data.pools, recipe, updates, folder, progress)
                teacher.cpu(), student.cpu()
                files = export_encoder(student, student, sample)[0]
                space = checksum(files[WEIGHTS]) if loss == DECODER_LOSS else saved.embedding_space
                settings = describe_space(teacher, space) | {
                    "architecture": None,
                    "shares_space_with": Path(saved.source).name,
                    "observations": {
                        "shape": list(sample.shape[1:]),
                        "dtype": sample.numpy().dtype.name,
                        "cell_size": data.description.get("cell_size"),
                    },
                    "training": training | {"seconds": round(seconds)},
                    "held_out": _report(student, teacher, saved, data),
                }
                files[DECODER_GRAPH] = saved.files[DECODER_GRAPH]
                write_encoder_files(folder, files, settings)
            (folder / CHECKPOINT).unlink(missing_ok=True)
    return load_saved_encoder(Path(out))

"""Training a Conv_A²E, resumably."""

import dataclasses
import itertools
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from tqdm import tqdm

from moba_lanepush.checks import whole_number
from moba_lanepush.data.feeds import ALL_SCENARIOS, Pools, batches, dataset_pools, generated_pools
from moba_lanepush.data.shards import FrameDataset, load_dataset
from moba_lanepush.encoder import SETTINGS, SavedEncoder, load_saved_encoder
from moba_lanepush.engine.vocabulary import TORCH_FRAME_SHAPE, Floats
from moba_lanepush.models.attention import AttentionFactory
from moba_lanepush.models.checkpoints import CHECKPOINT, Checkpoints, require_finite
from moba_lanepush.models.conv_a2e import CUSTOM, Architecture, ConvA2E
from moba_lanepush.models.export import computation_digest, weight_bytes, write_encoder
from moba_lanepush.models.machine import choose_device, has_fast_bfloat16, training_process
from moba_lanepush.models.recipes import RECIPES, Recipe
from moba_lanepush.storage import PathLike, checksum, job_folder
from moba_lanepush.tasks.mixes import ScenarioLike, describe_scenario

DEFAULT_UPDATES = 5_000


def fit(
    model: nn.Module,
    batch_loss: Callable[[Any], Tensor],
    pools: Pools,
    recipe: Recipe,
    updates: int,
    folder: Path,
    progress: bool,
) -> float:
    """Train in place, from the folder's checkpoint if it has one; return the seconds in all."""
    device = next(model.parameters()).device
    optimisers = recipe.optimisers(model, recipe.learning_rate)
    checkpoints = Checkpoints(folder / CHECKPOINT, model, optimisers)
    state = checkpoints.load() or {"done": 0, "place": (0, 0), "seconds": 0}
    feed = itertools.islice(
        batches(pools, recipe.batch_size, state["place"]), updates - state["done"]
    )
    began, halved = time.monotonic() - state["seconds"], has_fast_bfloat16(device)
    model.train()
    with (
        tqdm(feed, "updates", updates, initial=state["done"], disable=not progress) as bar,
        checkpoints,
    ):
        for update, (batch, place) in enumerate(bar, state["done"]):
            with torch.autocast(device.type, torch.bfloat16, enabled=halved):
                loss = batch_loss(batch)
            require_finite([loss], checkpoints.path)
            recipe.descend(model, optimisers, loss, update, updates)
            bar.set_postfix(loss=loss.item(), refresh=False)
            if checkpoints.is_due() or update + 1 == updates:
                state = {"done": update + 1, "place": place, "seconds": time.monotonic() - began}
                checkpoints.save(state)
    model.eval()
    return float(state["seconds"])


def _training_data(
    data: PathLike | FrameDataset | None, scenarios: Sequence[ScenarioLike] | None, seed: int
) -> tuple[Pools, dict[str, Any]]:
    if data is None:
        chosen = ALL_SCENARIOS if scenarios is None else scenarios
        listed = list(chosen) if isinstance(chosen, list | tuple) else [chosen]
        return generated_pools(listed, seed), {"scenarios": list(map(describe_scenario, listed))}
    if scenarios is not None:
        raise ValueError(
            "scenarios chooses what the generator draws, so it cannot go with a dataset"
        )
    dataset = data if isinstance(data, FrameDataset) else load_dataset(data)
    digest = checksum("".join(shard["sha256"] for shard in dataset.shards).encode())
    described = {"dataset": dataset.manifest["settings"], "frames": len(dataset), "sha256": digest}
    return dataset_pools(dataset, seed), described


def train_encoder(
    out: PathLike,
    attention: str | AttentionFactory = "plain",
    objective: str = "control",
    *,
    data: PathLike | FrameDataset | None = None,
    scenarios: Sequence[ScenarioLike] | None = None,
    embedding: tuple[int, int, int] = Architecture.embedding,
    refinements: int = Architecture.refinements,
    updates: int = DEFAULT_UPDATES,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
    progress: bool = True,
) -> SavedEncoder:
    """Train a Conv_A²E in the folder `out`, and return it. The same call resumes a stopped run.

    Args:
        out: A new folder, which `load_encoder` then opens.
        attention: A variant's name, or a function from a channel count to your own block.
        objective: `"control"`, or the paper's `"mse"`.
        data: A dataset. Without one, every frame is new from the generator.
        scenarios: What the generator draws: scattered maps as they start, the others played.
        embedding: The embedding's rows, columns and channels.
        refinements: The decoder's steps.
        updates: How many batches to learn from.
        batch_size: Frames in a batch; by default the objective's own.
        learning_rate: By default the objective's own.
        seed: Decides the initial weights and the data.
        device: `auto`, `cpu` or `cuda`.
        threads: CPU threads; by default torch's own choice.
        progress: Whether to show a bar.
    """
    name, block = (CUSTOM, attention) if callable(attention) else (attention, None)
    architecture = Architecture(name, objective, embedding, refinements)
    recipe, place = RECIPES[objective].changed(batch_size, learning_rate), choose_device(device)
    pools, described = _training_data(data, scenarios, seed)

    def batch_loss(frames: Floats) -> Tensor:
        return model.loss(torch.from_numpy(frames).to(place).movedim(-1, 1))

    with training_process(threads, seed, place):
        model = ConvA2E(architecture, block)
        training = {
            "data": described,
            "updates": whole_number("updates", updates, 1),
            **recipe.described(),
            "seed": int(seed),
        }
        job = dataclasses.asdict(architecture) | training
        if block is not None:
            job["block"] = repr(model.encoder.blocks[0].attention)
            job["first_weights"] = checksum(weight_bytes(model.state_dict()))
            job["computation"] = computation_digest(
                model.encoder, torch.zeros(2, *TORCH_FRAME_SHAPE)
            )
        model.to(place)
        with job_folder(out, "encoder training", job) as folder:
            if not (folder / SETTINGS).exists():
                seconds = fit(model, batch_loss, pools, recipe, updates, folder, progress)
                write_encoder(model, folder, {"training": training | {"seconds": round(seconds)}})
            (folder / CHECKPOINT).unlink(missing_ok=True)
    return load_saved_encoder(Path(out))

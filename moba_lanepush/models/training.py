"""Training a Conv_A²E, resumably."""

import dataclasses
import itertools
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from tqdm import tqdm

from moba_lanepush.checks import whole_number
from moba_lanepush.data.assorted import VARIED
from moba_lanepush.data.feeds import (
    Pools,
    batches,
    dataset_pools,
    generated_pools,
    transition_pools,
)
from moba_lanepush.data.shards import FrameDataset, load_dataset
from moba_lanepush.encoder import SETTINGS, WEIGHTS, Encoder, SavedEncoder, load_saved_encoder
from moba_lanepush.engine.vocabulary import TORCH_FRAME_SHAPE
from moba_lanepush.models.attention import AttentionFactory
from moba_lanepush.models.checkpoints import CHECKPOINT, Checkpoints, require_finite
from moba_lanepush.models.conv_a2e import CUSTOM, Architecture, ConvA2E
from moba_lanepush.models.export import computation_digest, weight_bytes, write_encoder
from moba_lanepush.models.machine import choose_device, has_fast_bfloat16, training_process
from moba_lanepush.models.objectives import Objective, ObjectiveFactory, build_objective
from moba_lanepush.models.recipes import Recipe
from moba_lanepush.storage import PathLike, checksum, job_folder
from moba_lanepush.tasks.mixes import ScenarioLike, describe_scenario

DEFAULT_UPDATES = 5_000
_PROBE = 64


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
    objective: Objective,
    data: PathLike | FrameDataset | None,
    scenarios: Sequence[ScenarioLike] | None,
    seed: int,
) -> tuple[Pools, dict[str, Any]]:
    if data is None:
        chosen = objective.scenarios if scenarios is None else scenarios
        listed = list(chosen) if isinstance(chosen, list | tuple) else [chosen]
        # The usual ones would fill pages.
        described: dict[str, Any] = {
            "scenarios": "varied" if chosen is VARIED else [*map(describe_scenario, listed)]
        }
        if not objective.is_sparse and not objective.ticks:
            return generated_pools(listed, seed), described
        asked = {name: getattr(objective, name) for name in ("ticks", "branches", "passes")}
        asked["branches"] = asked["branches"] and list(map(int, asked["branches"]))
        whole_number("passes", objective.passes, 1)
        return transition_pools(listed, seed, objective.examples, **asked), described | asked
    if objective.ticks:
        raise ValueError(
            "this objective reads what follows each frame, which a dataset does not hold; "
            "leave the dataset out, or choose control, faithful or mse"
        )
    if scenarios is not None:
        raise ValueError(
            "scenarios chooses what the generator draws, so it cannot go with a dataset"
        )
    dataset = data if isinstance(data, FrameDataset) else load_dataset(data)
    digest = checksum("".join(shard["sha256"] for shard in dataset.shards).encode())
    described = {"dataset": dataset.manifest["settings"], "frames": len(dataset), "sha256": digest}
    return dataset_pools(dataset, seed), described


def _take_weights(model: ConvA2E, parent: SavedEncoder) -> str:
    """Fill the model with those weights that a parent has too; return the parent's hash."""
    theirs = parent.settings["architecture"] or {}
    for name, ours in dataclasses.asdict(model.architecture).items():
        if name in ("embedding", "refinements") and np.any(theirs.get(name) != np.array(ours)):
            raise ValueError(f"{parent!r} has {name} {theirs.get(name)}, not {ours}; choose that")
    try:
        model.load_state_dict(safetensors.torch.load(parent.files[WEIGHTS]), strict=False)
    except RuntimeError as error:
        raise ValueError(
            f"{parent!r} has another design; choose its objective, {theirs['objective']}"
        ) from error
    return parent.digest


def _objective_digest(model: ConvA2E, loss: Callable[[], Tensor]) -> list[str]:
    """Tell a user's objective from others by its heads, and by its first loss."""
    with torch.no_grad(), torch.random.fork_rng([]):
        return [repr(model.objective), f"{loss().item():.6g}"]


def train_encoder(
    out: PathLike,
    attention: str | AttentionFactory = "plain",
    objective: str | ObjectiveFactory | None = None,
    *,
    data: PathLike | FrameDataset | None = None,
    scenarios: Sequence[ScenarioLike] | None = None,
    embedding: tuple[int, int, int] = Architecture.embedding,
    refinements: int = Architecture.refinements,
    updates: int = DEFAULT_UPDATES,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    start_from: PathLike | Encoder | None = None,
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
    progress: bool = True,
) -> SavedEncoder:
    """Train a Conv_A²E in the folder `out`, and return it. The same call resumes a stopped run.

    Args:
        out: A new folder, which `load_encoder` then opens.
        attention: A variant's name, or a function from a channel count to your own block.
        objective: `successor`, `faithful`, `control`, the paper's `mse`, or your own subclass
            of `Objective`. By default `successor`, or with a dataset `control`.
        data: A dataset. Without one, every frame is new from the generator.
        scenarios: What the generator draws; by default the objective's own.
        embedding: The embedding's rows, columns and channels.
        refinements: The decoder's steps.
        updates: How many batches to learn from.
        batch_size: Frames in a batch; by default the objective's own.
        learning_rate: By default the objective's own.
        start_from: An encoder to begin with the weights of; its attention may differ.
        seed: Decides the initial weights and the data.
        device: `auto`, `cpu` or `cuda`.
        threads: CPU threads; by default torch's own choice.
        progress: Whether to show a bar.
    """
    name, block = (CUSTOM, attention) if callable(attention) else (attention, None)
    if objective is None:
        objective = "successor" if data is None else "control"
    kind, own = (CUSTOM, objective) if callable(objective) else (objective, None)
    architecture, place = Architecture(name, kind, embedding, refinements), choose_device(device)

    def batch_loss(batch: NDArray[Any]) -> Tensor:
        arrays = [batch[field].copy() for field in batch.dtype.names or ()] or [batch]
        here = model.encoder.scales.device
        return model.objective.loss(model, *(torch.from_numpy(each).to(here) for each in arrays))

    with training_process(threads, seed, place):
        model = ConvA2E(architecture, block, own and build_objective(own))
        recipe = model.objective.recipe.changed(batch_size, learning_rate)
        pools, described = _training_data(model.objective, data, scenarios, seed)
        training = {
            "data": described,
            "updates": whole_number("updates", updates, 1),
            **recipe.described(),
            "seed": int(seed),
        }
        if start_from is not None:
            training["start_from"] = _take_weights(model, load_saved_encoder(start_from))
        job = dataclasses.asdict(architecture) | training
        if block is not None:
            job["block"] = repr(model.encoder.blocks[int(model.objective.is_sparse)].attention)
            job["first_weights"] = checksum(weight_bytes(model.state_dict()))
            job["computation"] = computation_digest(
                model.encoder, torch.zeros(2, *TORCH_FRAME_SHAPE)
            )
        if own is not None:
            job["own_objective"] = _objective_digest(model, lambda: batch_loss(pools(0)[:_PROBE]))
        model.to(place)
        with job_folder(out, "encoder training", job) as folder:
            if not (folder / SETTINGS).exists():
                seconds = fit(model, batch_loss, pools, recipe, updates, folder, progress)
                write_encoder(model, folder, {"training": training | {"seconds": round(seconds)}})
            (folder / CHECKPOINT).unlink(missing_ok=True)
    return load_saved_encoder(Path(out))

"""Training data as numbered, shuffled pools, so that a run can resume at any update."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moba_lanepush.data.generate import (
    new_frames,
    varied_players,
    write_opening_frames,
    write_played_frames,
)
from moba_lanepush.data.shards import FrameDataset
from moba_lanepush.data.transitions import Transitions, varied_transitions
from moba_lanepush.engine.vocabulary import Floats
from moba_lanepush.envs.arena import Arena
from moba_lanepush.tasks.mixes import ScenarioLike, as_mix
from moba_lanepush.tasks.presets import LANES
from moba_lanepush.tasks.seeds import training_seed
from moba_lanepush.tasks.task import Task

type Pools = Callable[[int], NDArray[Any]]

POOL_FRAMES = 32_000
ALL_SCENARIOS = ("scatter", *LANES)
_FRAMES_A_SLOT = 125
_SHARDS_A_POOL = 8
_POOL_BYTES = 256 << 20


def write_varied_play(frames: Floats, env_seed: int, scenarios: ScenarioLike = LANES) -> None:
    """Fill `frames` with equal shares of each side's games at each skill."""
    players = varied_players(scenarios)
    shares = np.array_split(frames, len(players))
    for share, (task, bot, noise) in zip(shares, players, strict=True):
        slots = len(share) // _FRAMES_A_SLOT + 1
        write_played_frames(share, env_seed, Arena(task, slots), bot, noise)
        env_seed += slots


def generated_pools(scenarios: Sequence[ScenarioLike], seed: int) -> Pools:
    """Return endless new frames: half of scattered maps, half of the other scenarios, played."""
    mix = as_mix(scenarios)
    scattered = tuple(entry for entry in mix if entry[0].scatter is not None)
    played = [entry for entry in mix if entry[0].scatter is None]
    split = POOL_FRAMES * bool(scattered) // (bool(scattered) + bool(played))

    def pool(index: int) -> Floats:
        frames, env_seed = new_frames(POOL_FRAMES), training_seed(seed, "pool", index)
        if scattered:
            write_opening_frames(frames[:split], env_seed, Task(scenario=scattered), annotations=1)
        if played:
            write_varied_play(frames[split:], env_seed + 1, played)
        return frames[np.random.default_rng(env_seed).permutation(POOL_FRAMES)]

    return pool


def _records(arrays: Sequence[NDArray[Any]]) -> NDArray[np.void]:
    """Return arrays of equal length as the fields of one."""
    fields = [(f"f{index}", each.dtype, each.shape[1:]) for index, each in enumerate(arrays)]
    return np.asarray(np.rec.fromarrays(list(arrays), np.dtype(fields)))


def transition_pools(
    scenarios: Sequence[ScenarioLike],
    seed: int,
    examples: Callable[[Transitions], Sequence[NDArray[Any]]],
    *,
    ticks: int,
    branches: Sequence[int] | None = None,
    passes: int = 1,
) -> Pools:
    """Return endless records of the arrays that `examples` makes, each in `passes` pools."""

    def generate(count: int, index: int) -> NDArray[np.void]:
        env_seed = training_seed(seed, "transition pool", index)
        parts = varied_transitions(count, env_seed, scenarios, ticks, branches)
        return np.concatenate([_records(examples(part)) for part in parts])

    count = min(POOL_FRAMES, _POOL_BYTES // generate(1, 0).itemsize)
    latest = functools.lru_cache(1)(generate)

    def pool(index: int) -> NDArray[np.void]:
        order = np.random.default_rng(training_seed(seed, "pool", index)).permutation(count)
        return latest(count, index // passes).take(order)

    return pool


def dataset_pools(dataset: FrameDataset, seed: int) -> Pools:
    """Return a dataset's frames, epoch after epoch, a few shards at a time."""
    count = len(dataset.shards)
    pools_an_epoch = -(-count // _SHARDS_A_POOL)

    def pool(index: int) -> Floats:
        epoch, part = divmod(index, pools_an_epoch)
        order = np.random.default_rng(training_seed(seed, "epoch", epoch)).permutation(count)
        shards = np.array_split(order, pools_an_epoch)[part]
        frames = np.concatenate([dataset.read_shard(shard) for shard in shards])
        shuffled = np.random.default_rng(training_seed(seed, "pool", index)).permutation(
            len(frames)
        )
        return frames[shuffled]

    return pool


def batches(
    pools: Pools, size: int, start: tuple[int, int]
) -> Iterator[tuple[NDArray[Any], tuple[int, int]]]:
    """Yield batches from a (pool, offset) place on, each with the place after it."""
    index, offset = start
    while True:
        pool = pools(index)
        for first in range(offset, len(pool), size):
            yield pool[first : first + size], (index, first + size)
        index, offset = index + 1, 0

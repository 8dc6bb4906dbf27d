"""Playing one whole episode for each of some seeds, side by side."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from moba_lanepush.engine.vocabulary import Flags, Floats, Integers, Outcome
from moba_lanepush.envs.arena import Arena
from moba_lanepush.policies.interface import Policy
from moba_lanepush.tasks.task import NO_LIMIT


class Tick(NamedTuple):
    """Which games played a tick, and then what each slot did and was told."""

    played: Flags
    actions: Integers
    frames: Floats
    rewards: NDArray[np.float64]
    outcomes: Integers
    truncated: Flags


class Episode(NamedTuple):
    """One game: `reset(seed=seed)` starts it again."""

    seed: int
    won: bool
    outcome: str
    ticks: int
    reward: float


def play_ticks(policy: Policy, arena: Arena, seeds: Sequence[int]) -> Iterator[Tick]:
    """Yield the opening of the games that `reset(seed=...)` starts, and each tick to their ends."""
    if arena.task.max_episode_steps == NO_LIMIT:
        raise ValueError("games that are played to their end need a limit; set max_episode_steps")
    player, (frames, outcomes) = arena.player(policy), arena.reset(seeds)
    nothing = np.zeros_like(outcomes)
    yield Tick(arena.over(), nothing, frames, nothing.astype(float), outcomes, nothing.astype(bool))
    while (played := ~arena.over()).any():
        actions = player.actions()
        yield Tick(played, actions, *arena.step(actions))


def episodes_of(arena: Arena, seeds: Sequence[int], ticks: Iterable[Tick]) -> list[Episode]:
    """Play the ticks out, and sum them up. A team's seats have the same reward and outcome."""
    firsts, rewards = slice(None, None, len(arena.seats)), np.zeros(arena.count)
    for tick in ticks:
        rewards += tick.rewards[firsts]
    won, outcomes = (tick.outcomes == arena.wins)[firsts].tolist(), tick.outcomes[firsts].tolist()
    names = [Outcome(code).name.lower() for code in outcomes]
    return list(
        map(Episode, seeds, won, names, arena.batch.games["tick"].tolist(), rewards.tolist())
    )

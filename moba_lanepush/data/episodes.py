"""Playing one whole episode for each of some seeds, side by side."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from moba_lanepush.engine.vocabulary import Flags, Floats, Integers, Outcome
from moba_lanepush.envs.arena import Arena
from moba_lanepush.policies.interface import Policy
from moba_lanepush.tasks.task import NEVER


class Tick(NamedTuple):
    """Which games played a tick, and then what each slot did and was told."""

    played: Flags
    actions: Integers
    frames: Floats
    rewards: NDArray[np.float64]
    outcomes: Integers
    truncated: Flags


class Episode(NamedTuple):
    """One game: `reset(seed=seed)` starts it again.

    From `kills` on come the totals of its seats, in the order of `Term`, where they are known.
    """

    seed: int
    won: bool
    outcome: str
    ticks: int
    reward: float
    kills: int | None = None
    deaths: int | None = None
    last_hits: int | None = None
    neutral_kills: int | None = None
    damage: int | None = None
    creep_damage: int | None = None
    structure_damage: int | None = None
    damage_taken: int | None = None
    healing: int | None = None
    medicine: int | None = None
    adrenaline: int | None = None
    keys: int | None = None


def play_ticks(policy: Policy, arena: Arena, seeds: Sequence[int]) -> Iterator[Tick]:
    """Yield the opening of the games that `reset(seed=...)` starts, and each tick to their ends."""
    if arena.task.longest_game == NEVER:
        raise ValueError("games that are played to their end need a limit; set max_episode_steps")
    arena.keep_totals()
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
    games, names = arena.batch.games, [Outcome(code).name.lower() for code in tick.outcomes[firsts]]
    totals = games["totals"][:, arena.batch.seats].sum(1).T
    columns = (arena.won(tick.outcomes)[firsts], np.array(names), games["tick"], rewards, *totals)
    return list(map(Episode, seeds, *(column.tolist() for column in columns)))

"""Playing one whole episode for each of some seeds, side by side."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from moba_lanepush.game.batch import GameBatch, checked_actions
from moba_lanepush.game.vocabulary import TICK_LIMIT, Floats, Integers, Outcome

# A bot's name, or a function from (N, 7, 9, 5) frames to N actions. A function whose `masked`
# attribute is true also gets the (N, 8) action masks.
Policy: TypeAlias = str | Callable[..., ArrayLike]


class Tick(NamedTuple):
    """One tick of the games still in play, whose indices are `games`."""

    games: Integers
    frames_before: Floats
    actions: Integers
    frames: Floats
    rewards: NDArray[np.float64]
    outcomes: Integers


def policy_actions(
    policy: Policy, batch: GameBatch, frames: Floats, games: Integers | slice = slice(None)
) -> Integers:
    """Return the policy's actions in these games of a one-seat batch, given their frames."""
    if isinstance(policy, str):
        return batch.bot_actions(policy)[games, 0]
    masks = [batch.action_masks()[games, 0]] if getattr(policy, "masked", False) else []
    return checked_actions(policy(frames, *masks), (len(frames),))


def play_episodes(policy: Policy, batch: GameBatch, seeds: Sequence[int]) -> Iterator[Tick]:
    """Yield the ticks of the games that `reset(seed=...)` starts, until each has ended."""
    batch.seed(seeds)
    batch.start()
    games, frames = np.arange(batch.count), batch.observe().frames[:, 0]
    ended, actions = np.zeros(batch.count, np.bool_), np.zeros((batch.count, 1), np.int64)
    for _ in range(TICK_LIMIT):
        actions[games, 0] = policy_actions(policy, batch, frames, games)
        step = batch.step(actions, paused=ended)
        tick = Tick(games, frames, actions[games, 0], *(part[games, 0] for part in step))
        yield tick
        ended = step.outcomes[:, 0] != Outcome.UNDECIDED
        games = np.flatnonzero(~ended)
        frames = step.frames[games, 0]
        if not len(games):
            return


def game_for(policy: Policy | None, **chosen: Any) -> dict[str, Any]:
    """Return a scenario, side and rules: those chosen, else an agent's own, else the usual."""
    usual = {"scenario": "lane", "side": "attackers", "rules": None}
    own = {**usual, **getattr(policy, "settings", {})}
    return {name: own[name] if chosen.get(name) is None else chosen[name] for name in usual}


def describe_policy(policy: Policy) -> str:
    """Return a policy's name, for a dataset's record."""
    return str(getattr(policy, "__name__", policy))

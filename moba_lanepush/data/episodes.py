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
    """One tick of the avatars still in play. `slots` counts each game's seats in turn."""

    slots: Integers
    frames_before: Floats
    actions: Integers
    frames: Floats
    rewards: NDArray[np.float64]
    outcomes: Integers


def _by_slot(array: NDArray[Any]) -> NDArray[Any]:
    return array.reshape(-1, *array.shape[2:])


def policy_actions(
    policy: Policy, batch: GameBatch, frames: Floats, slots: Integers | slice = slice(None)
) -> Integers:
    """Return the policy's actions in these slots of a batch, given their frames."""
    if isinstance(policy, str):
        return _by_slot(batch.bot_actions(policy))[slots]
    masks = [_by_slot(batch.action_masks())[slots]] if getattr(policy, "masked", False) else []
    return checked_actions(policy(frames, *masks), (len(frames),))


def play_episodes(policy: Policy, batch: GameBatch, seeds: Sequence[int]) -> Iterator[Tick]:
    """Yield the ticks of the games that `reset(seed=...)` starts, until each has ended."""
    batch.seed(seeds)
    batch.start()
    step = batch.observe()
    actions = np.zeros_like(step.outcomes)
    for _ in range(TICK_LIMIT):
        slots = np.flatnonzero(step.outcomes == Outcome.UNDECIDED)
        if not len(slots):
            return
        frames = _by_slot(step.frames)[slots]
        actions.flat[slots] = chosen = policy_actions(policy, batch, frames, slots)
        step = batch.step(actions, paused=step.team_outcomes() != Outcome.UNDECIDED)
        yield Tick(slots, frames, chosen, *(_by_slot(part)[slots] for part in step))


def game_for(policy: Policy | None, **chosen: Any) -> dict[str, Any]:
    """Return the chosen settings of a game, each `None` replaced by an agent's own or the usual."""
    usual = {"scenario": "lane", "side": "attackers", "rules": None, "team": False}
    own = {**usual, **getattr(policy, "settings", {})}
    return {name: own[name] if value is None else value for name, value in chosen.items()}


def describe_policy(policy: Policy) -> str:
    """Return a policy's name, for a dataset's record."""
    return str(getattr(policy, "__name__", policy))

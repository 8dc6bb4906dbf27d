"""What each goal needs of a scenario, so that one that cannot be met is refused at once."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from moba_lanepush.engine.vocabulary import AVATARS, STRUCTURES, WALKERS, Goal, Kind, Side

# How many objects of some kinds a side can have; `None` stands for the neutral ones.
Census = Callable[[Sequence[Kind], Side | None], int]


class _Need(NamedTuple):
    kinds: tuple[Kind, ...]
    owner: str  # "own", "other" or "nobody"
    words: str


_AVATAR = _Need(AVATARS, "own", "an avatar")
_SIEGE = (_Need(STRUCTURES, "other", "a structure"), _Need(WALKERS, "own", "an avatar or a creep"))
_NEEDS = {
    Goal.NONE: (),
    Goal.DESTROY: _SIEGE,
    Goal.RAZE: _SIEGE,
    Goal.KILL: (_Need(AVATARS, "other", "an avatar"),),
    Goal.REACH: (_AVATAR, _Need(STRUCTURES, "own", "a structure")),
    Goal.CLEAR: (_AVATAR, _Need((Kind.CREEP,), "nobody", "a creep")),
    Goal.OUTLAST: (),
    Goal.LAST_HITS: (_AVATAR, _Need((Kind.CREEP,), "other", "creeps, or a spawner of them,")),
    Goal.LEVELS: (_AVATAR, _Need((Kind.ADRENALINE,), "nobody", "adrenaline, or a spawner of it,")),
}


def require_reachable(goals: Sequence[Goal], census: Census, tick_limit: int | None) -> None:
    """Refuse goals, one for each side, that these objects and this clock cannot meet."""
    if not any(goals):
        raise ValueError("a scenario needs a goal for at least one side")
    for side, goal in zip(Side, goals, strict=True):
        whose = f"the {side.name.lower()}' goal, {goal.name.lower()!r},"
        if goal >= Goal.OUTLAST and tick_limit is None:
            raise ValueError(f"{whose} is judged when the time is up, so it needs a tick_limit")
        for need in _NEEDS[goal]:
            owner = {"own": side, "other": Side(1 - side), "nobody": None}[need.owner]
            if not census(need.kinds, owner):
                among = "clutter" if owner is None else owner.name.lower()
                raise ValueError(f"{whose} needs {need.words} among the {among}")

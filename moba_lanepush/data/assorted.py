"""Scenarios that are no task: every kind of object anywhere, on either side, few or many."""

import itertools
from typing import Any

from moba_lanepush.engine.vocabulary import MAX_LEVEL
from moba_lanepush.ids import HELD_OUT
from moba_lanepush.tasks.groups import Group
from moba_lanepush.tasks.presets import PRESETS
from moba_lanepush.tasks.scenario import Scenario

_ANY: dict[str, Any] = {"levels": (1, MAX_LEVEL), "health": (0.1, 1.0)}
_TERRAIN, _ITEMS = ("wall", "breakable_wall", "bush"), ("medicine", "adrenaline", "key")


def _side(creeps: int, has_structures: bool) -> list[Group]:
    groups = [
        Group("avatar", (1, 3), **_ANY),
        Group("creep", (0, creeps), **_ANY),
        Group(("creep", "avatar"), (0, 1), keys=1, **_ANY),
    ]
    return [*groups, *[Group(("tower", "base"), (1, 2), **_ANY)] * has_structures]


def _scenario(terrain: int, others: int, has_structures: bool) -> Scenario:
    """`terrain` and `others` are the most of each kind."""
    goal, side = "raze" if has_structures else "kill", _side(others, has_structures)
    return Scenario(
        attackers=side,
        defenders=side,
        clutter=[
            *(Group(kind, (0, terrain), health=(0.1, 1.0)) for kind in _TERRAIN),
            *(Group(kind, (0, others), **_ANY) for kind in (*_ITEMS, "creep")),
        ],
        attackers_goal=goal,
        defenders_goal=goal,
        tick_limit=40,
        respawn=6 if has_structures else None,
        opponent_bot="expert",
    )


ASSORTED = tuple(itertools.starmap(_scenario, itertools.product((4, 16), (2, 5), (False, True))))
# Those, and every built-in scenario that is not held out.
VARIED = ((ASSORTED, 7), *(name for name in PRESETS if name not in HELD_OUT))

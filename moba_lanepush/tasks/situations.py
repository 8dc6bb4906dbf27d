"""The eight situations, and the match that asks for all of them."""

import dataclasses
from typing import Any

from moba_lanepush.tasks.groups import Group, Spawner
from moba_lanepush.tasks.scenario import Scenario

_MELEE = ("defender", "jungle", "fighter")


def _situation(attackers_goal: str, defenders_goal: str, tick_limit: int, **more: Any) -> Scenario:
    """No direction is right by habit, and no loss costs more than waiting does."""
    goals: dict[str, Any] = {"attackers_goal": attackers_goal, "defenders_goal": defenders_goal}
    return Scenario(**goals, tick_limit=tick_limit, mirror=True, reward="bold", **more)


_DUEL = _situation(
    "kill",
    "kill",
    80,
    symmetric=True,
    attackers=[Group("avatar", levels=(4, 8), rows=(2, 10), columns=(1, 3))],
    clutter=[Group("wall", (1, 3)), Group("bush", (2, 3)), Group("medicine"), Group("adrenaline")],
)
_TEAMFIGHT = _situation(
    "kill",
    "kill",
    80,
    attackers=[
        Group("avatar", levels=(17, 19), health=0.5, rows=(3, 9), columns=(0, 2)),
        Group("avatar", 2, (6, 8), rows=(3, 9), columns=(3, 4)),
    ],
    defenders=[Group("avatar", 3, (6, 8), rows=(3, 9), columns=(11, 14))],
    clutter=[
        Group("wall", (2, 5)),
        Group("bush", (3, 6)),
        Group("medicine", 3, rows=(3, 9), columns=(0, 5)),
        Group("medicine", columns=(6, 12)),
    ],
)
_GANK = _situation(
    "kill",
    "reach",
    60,
    attackers=[Group(_MELEE, levels=(16, 20), rows=(2, 10), columns=(5, 6))],
    defenders=[
        Group("avatar", levels=(1, 4), health=(0.15, 0.2), rows=(4, 8), columns=(0, 1)),
        Group("tower", rows=(0, 3), columns=14),
    ],
    clutter=[Group("wall", (12, 16)), Group("bush", (16, 22), columns=(2, 12))],
    opponent_bot="expert",
)
_ESCAPE = _situation(
    "kill",
    "reach",
    60,
    side="defenders",
    attackers=[Group(_MELEE, 2, (16, 20), rows=(2, 10), columns=(7, 8))],
    defenders=[
        Group("avatar", health=(0.6, 0.7), rows=(3, 9), columns=(3, 4)),
        Group("tower", rows=(3, 9), columns=(12, 13)),
    ],
    clutter=[Group("wall", (12, 16), columns=(3, 11)), Group("bush", (22, 28), columns=(2, 11))],
)
_HOLD = _situation(
    "destroy",
    "outlast",
    100,
    side="defenders",
    attackers=[Group("avatar", 2, (4, 8), rows=(3, 9), columns=(0, 1))],
    defenders=[
        Group("avatar", levels=(14, 18), rows=(1, 11), columns=(6, 8)),
        Group("tower", rows=(1, 11), columns=(12, 13)),
    ],
    clutter=[Group("wall", (2, 5), columns=(4, 11)), Group("bush", (2, 5))],
    spawners=[
        Spawner("creep", "attackers", 30, count=3, most=6, keys=1, rows=(4, 8), columns=(2, 4)),
        Spawner("medicine", every=25, rows=(3, 9), columns=(11, 14)),
    ],
    respawn=25,
    opponent_bot="expert",
)
_FARM = _situation(
    "last_hits",
    "last_hits",
    100,
    symmetric=True,
    attackers=[
        Group("avatar", levels=(1, 4), rows=(4, 8), columns=(3, 5)),
        *(Group("base", rows=row, columns=0) for row in (2, 10)),
    ],
    clutter=[Group("wall", (1, 3), rows=(5, 7), columns=(1, 7)), Group("bush", (1, 2))],
    spawners=[
        Spawner("creep", "attackers", 30, first=first, count=3, rows=rows, columns=(4, 5))
        for first, rows in ((0, (1, 3)), (15, (9, 11)))
    ],
    respawn=8,
)
_CAMPS = _situation(
    "clear",
    "none",
    100,
    attackers=[Group(_MELEE, levels=(2, 4), health=0.55, rows=(4, 8), columns=(1, 4))],
    clutter=[
        Group("creep", 2, (1, 6), rows=(4, 8), columns=(4, 7)),
        Group("creep", 2, (10, 16), rows=(1, 5), columns=(8, 12)),
        Group("creep", 1, (18, 20), rows=(7, 11), columns=(8, 12)),
        Group("medicine", 3, rows=(2, 10), columns=(3, 12)),
        Group("adrenaline", 1, rows=(2, 10), columns=(3, 12)),
        Group("wall", (3, 6)),
        Group("bush", (2, 4)),
    ],
)
_FORAGE = _situation(
    "levels",
    "levels",
    50,
    attackers=[Group("avatar", rows=(3, 9), columns=(1, 3))],
    defenders=[Group("avatar", rows=(3, 9), columns=(11, 13))],
    clutter=[Group("adrenaline", 5), Group("wall", (6, 10)), Group("bush", (2, 5))],
    spawners=[Spawner("adrenaline", every=8, first=8, most=5)],
    respawn=8,
)
_MATCH = Scenario(
    attackers_goal="raze",
    defenders_goal="raze",
    tick_limit=200,
    symmetric=True,
    attackers=[
        Group("avatar", levels=5, rows=(4, 8), columns=1),
        Group("tower", health=0.4, rows=6, columns=3),
        Group("base", health=0.2, rows=6, columns=0),
    ],
    clutter=[
        Group("wall", (0, 2), rows=(2, 3), columns=(3, 7)),
        Group("wall", (0, 2), rows=(9, 10), columns=(3, 7)),
        Group("bush", (2, 3), rows=(2, 10), columns=(4, 7)),
    ],
    spawners=[
        Spawner(
            "creep",
            "attackers",
            25,
            count=2,
            most=4,
            growth=1,
            health=0.6,
            keys=1,
            rows=(5, 7),
            columns=(1, 2),
        ),
        Spawner("creep", every=50, levels=5, rows=(0, 1), columns=(4, 6)),
        Spawner("medicine", every=8, most=2, rows=(3, 9), columns=0),
        Spawner("adrenaline", every=40, first=20, rows=(10, 11), columns=(4, 6)),
    ],
    respawn=(40, 50),
    last_hits_a_level=2,
    levels_a_kill=4,
    guarded_bases=True,
    overtime=120,
    overtime_damage=36,
    opponent_bot="expert",
)
_AVATAR, *_STRUCTURES = _MATCH.attackers

SITUATIONS = {
    "duel": _DUEL,
    "teamfight": _TEAMFIGHT,
    "gank": _GANK,
    "escape": _ESCAPE,
    "hold": _HOLD,
    "farm": _FARM,
    "camps": _CAMPS,
    "forage": _FORAGE,
    "match": _MATCH,
    "match-team": dataclasses.replace(
        _MATCH, attackers=[dataclasses.replace(_AVATAR, count=3), *_STRUCTURES]
    ),
}

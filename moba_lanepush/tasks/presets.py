"""The built-in scenarios."""

from moba_lanepush.tasks.groups import Group
from moba_lanepush.tasks.scenario import Scenario
from moba_lanepush.tasks.situations import SITUATIONS


def _lane(
    attacker_levels: tuple[int, int],
    defender_levels: tuple[int, int],
    defender_creeps: int | tuple[int, int],
    opponent_bot: str,
    walls: tuple[int, int],
) -> Scenario:
    worn = (0.8, 1.0)
    # Wide regions keep a fixed sequence of actions from finding the key and the tower.
    return Scenario(
        attackers=(
            Group("avatar", 2, attacker_levels, worn, rows=(3, 9), columns=(0, 1)),
            Group("creep", 3, attacker_levels, worn, rows=(4, 8), columns=(2, 4), keys=1),
        ),
        defenders=(
            Group("tower", health=(0.9, 1.0), rows=(1, 11), columns=(12, 13)),
            Group("avatar", 1, defender_levels, worn, rows=(3, 9), columns=(10, 13)),
            Group("creep", defender_creeps, defender_levels, worn, rows=(3, 9), columns=(9, 11)),
        ),
        clutter=(
            Group("wall", walls, columns=(2, 12)),
            Group("breakable_wall", (1, 3), health=(0.5, 1.0), columns=(2, 12)),
            Group("bush", (2, 5)),
            Group(("medicine", "adrenaline"), (1, 3), columns=(2, 12)),
            Group("creep", (0, 1), (1, 10), worn, columns=(4, 9)),
        ),
        opponent_bot=opponent_bot,
    )


PRESETS = {
    "lane": _lane((10, 14), (1, 5), (1, 2), "rush", (2, 6)),
    "lane-easy": _lane((14, 18), (1, 3), 1, "rush", (1, 3)),
    "lane-hard": _lane((10, 14), (8, 12), 2, "expert", (4, 8)),
    "scatter": Scenario(scatter=(10, 25)),
    **SITUATIONS,
}
LANES = tuple(name for name in PRESETS if name.startswith("lane"))

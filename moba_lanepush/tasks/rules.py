"""Every number of the game, as one frozen value that reaches the kernels as data."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

from moba_lanepush.checks import real_number, require_known, whole_number
from moba_lanepush.engine.vocabulary import (
    MAP_COLUMNS,
    MAX_HEALTH,
    MAX_LEVEL,
    MAX_RANGE,
    WALKERS,
    Kind,
)

# Bounds by the last word of a rule's name.
_BOUNDS: dict[str, tuple[int, int]] = {
    "health": (1, MAX_HEALTH),
    "damage": (0, MAX_HEALTH),
    "heal": (0, MAX_HEALTH),
    "range": (1, MAX_RANGE),
    "radius": (0, MAP_COLUMNS - 1),
    "levels": (0, MAX_LEVEL - 1),
    "multiplier": (0, 100),
    "gain": (0, 1),
    "pace": (0, 1),
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Rules:
    """The game's numbers. Health, damage and the support's healing are those at level 1."""

    creep_health: int = 400
    creep_damage: int = 25
    creep_range: int = 1
    attacker_health: int = 1000
    attacker_damage: int = 70
    attacker_range: int = 3
    support_health: int = 1100
    support_damage: int = 65
    support_range: int = 2
    defender_health: int = 1800
    defender_damage: int = 65
    defender_range: int = 1
    jungle_health: int = 1300
    jungle_damage: int = 85
    jungle_range: int = 1
    fighter_health: int = 1300
    fighter_damage: int = 100
    fighter_range: int = 1
    tower_health: int = 4000
    tower_damage: int = 110
    tower_range: int = 3
    base_health: int = 5000
    breakable_wall_health: int = 200
    level_gain: float = 0.05
    support_heal: int = 60
    medicine_heal: int = 500
    adrenaline_levels: int = 2
    creep_pace: float = 0.5
    key_radius: int = 2
    key_multiplier: float = 2.0
    keyless_multiplier: float = 0.5

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            check = whole_number if field.type is int else real_number
            low, high = _BOUNDS[field.name.rpartition("_")[2]]
            value = check(f"rule {field.name}", getattr(self, field.name), low, high)
            object.__setattr__(self, field.name, value)
        for kind in WALKERS:
            if (health := self.health(kind, MAX_LEVEL)) > MAX_HEALTH:
                raise ValueError(
                    f"{kind.name.lower()}_health and level_gain give {health} health at level "
                    f"{MAX_LEVEL}, but a frame shows at most {MAX_HEALTH}; lower one of them"
                )

    def health(self, kind: Kind, level: int = 1) -> int:
        """Return the full health of a kind at a level; 0 for kinds that have none."""
        return self._scaled(kind, "health", level)

    def damage(self, kind: Kind, level: int = 1) -> int:
        """Return the damage of one hit, before the tower key."""
        return self._scaled(kind, "damage", level)

    def heal(self, level: int = 1) -> int:
        """Return how much a support heals at a level."""
        return self._scaled(Kind.SUPPORT, "heal", level)

    def range(self, kind: Kind) -> int:
        """Return how far a kind hits; 0 for kinds that do not."""
        return self._base(kind, "range")

    def _base(self, kind: Kind, quantity: str) -> int:
        return int(getattr(self, f"{Kind(kind).name.lower()}_{quantity}", 0))

    def _scaled(self, kind: Kind, quantity: str, level: int) -> int:
        growth = 1 + self.level_gain * (level - 1) if kind in WALKERS else 1
        return math.floor(round(self._base(kind, quantity) * growth, 6))


type RulesLike = Rules | Mapping[str, Any] | None


def as_rules(rules: RulesLike, base: Rules | None = None) -> Rules:
    """Return the rules that a `rules=` argument means. A dict changes `base`, or the usual ones."""
    if rules is None or isinstance(rules, Rules):
        return rules or base or Rules()
    if not isinstance(rules, Mapping):
        raise TypeError(f"rules must be a Rules or a dict like {{'key_radius': 3}}, not {rules!r}")
    for name in rules:
        require_known("rule", name, (field.name for field in dataclasses.fields(Rules)))
    return dataclasses.replace(base or Rules(), **rules)

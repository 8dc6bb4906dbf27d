"""Scenarios: plain data that says what the generator places, and which bots play."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from moba_lanepush.checks import real_number, require_known, whole_number
from moba_lanepush.engine.records import MAX_GROUPS
from moba_lanepush.engine.vocabulary import (
    AVATARS,
    MAP_COLUMNS,
    MAP_ROWS,
    MAX_AVATARS,
    MAX_LEVEL,
    STRUCTURES,
    UNITS,
    WALKERS,
    Bot,
    Kind,
    member_named,
)

_KINDS_NAMED = {kind.name.lower(): (kind,) for kind in Kind if kind != Kind.VOID}
_KINDS_NAMED_WITH_SETS: dict[str, tuple[Kind, ...]] = {**_KINDS_NAMED, "avatar": AVATARS}
_Built = TypeVar("_Built")


def _span(name: str, value: Any, check: Callable[..., Any], low: float, high: float) -> Any:
    """Return a number, or a (low, high) pair, as a checked pair."""
    pair = tuple(value) if isinstance(value, list | tuple) else (value, value)
    if len(pair) != 2:
        raise ValueError(f"{name} must be a number or a (low, high) pair, not {value!r}")
    pair = tuple(check(name, end, low, high) for end in pair)
    if pair[0] > pair[1]:
        raise ValueError(f"{name} must run from low to high, not {value!r}")
    return pair


def from_fields(cls: Callable[..., _Built], fields: Any) -> _Built:
    """Build a group or scenario from the dict that JSON makes of it."""
    known = [field.name for field in dataclasses.fields(cls)]  # type: ignore[arg-type]
    if not isinstance(fields, Mapping):
        raise TypeError(f"expected a {cls.__name__} or a dict of its fields, not {fields!r}")
    for name in fields:
        require_known(f"{cls.__name__} field", name, known)
    return cls(**fields)


@dataclasses.dataclass(frozen=True)
class Group:
    """Some objects to place. A (low, high) pair is drawn uniformly, both ends included.

    Attributes:
        kinds: A kind's name, `"avatar"` for any class, or several to draw from.
        count: How many to place.
        levels: The level of each creep or avatar.
        health: Each one's health, as a share of its maximum.
        rows: The rows of the region that they stand in.
        columns: Its columns.
        keys: How many of them carry a tower key.
    """

    kinds: str | Kind | Sequence[str | Kind]
    count: int | tuple[int, int] = 1
    levels: int | tuple[int, int] = 1
    health: float | tuple[float, float] = 1.0
    rows: int | tuple[int, int] = (0, MAP_ROWS - 1)
    columns: int | tuple[int, int] = (0, MAP_COLUMNS - 1)
    keys: int = 0

    def __post_init__(self) -> None:
        given = self.kinds if isinstance(self.kinds, list | tuple) else [self.kinds]
        names: list[Any] = [name.name.lower() if isinstance(name, Kind) else name for name in given]
        for name in names or [""]:
            require_known("kind", name, _KINDS_NAMED_WITH_SETS)
        checked = {
            "kinds": tuple(dict.fromkeys(names)),
            "count": _span("count", self.count, whole_number, 0, MAP_ROWS * MAP_COLUMNS),
            "levels": _span("levels", self.levels, whole_number, 1, MAX_LEVEL),
            "health": _span("health, a share of the maximum,", self.health, real_number, 0, 1),
            "rows": _span("rows", self.rows, whole_number, 0, MAP_ROWS - 1),
            "columns": _span("columns", self.columns, whole_number, 0, MAP_COLUMNS - 1),
        }
        checked["keys"] = whole_number("keys", self.keys, 0, checked["count"][1])
        vars(self).update(checked)
        if self.keys and not self.choices() <= set(WALKERS):
            raise ValueError(f"only creeps and avatars carry keys, not {', '.join(names)}")

    def choices(self) -> set[Kind]:
        """Return the kinds that this group draws from."""
        return {kind for name in vars(self)["kinds"] for kind in _KINDS_NAMED_WITH_SETS[name]}

    def most(self, kinds: Sequence[Kind]) -> int:
        """Return how many objects of these kinds the group can place."""
        return int(vars(self)["count"][1]) if self.choices() & set(kinds) else 0


@dataclasses.dataclass(frozen=True, kw_only=True)
class Scenario:
    """What a game starts from: groups of objects, a scatter of any objects, or a drawn board.

    Attributes:
        attackers: The groups of team 1. They need an avatar and a creep with a key.
        defenders: The groups of team 2. They need a structure.
        clutter: Terrain, items and neutral creeps.
        scatter: Instead of groups, how many objects to scatter as the paper does.
        board: Instead of either, a drawing.
        teammate_bot: The script of the other avatars on an agent's side.
        opponent_bot: The script of the avatars on a side without agents.
    """

    attackers: Sequence[Group] = ()
    defenders: Sequence[Group] = ()
    clutter: Sequence[Group] = ()
    scatter: tuple[int, int] | None = None
    board: str | None = None
    teammate_bot: str = "expert"
    opponent_bot: str = "rush"

    def __post_init__(self) -> None:
        fields = vars(self)
        for part in ("attackers", "defenders", "clutter"):
            groups = fields[part] if isinstance(fields[part], list | tuple) else [fields[part]]
            fields[part] = tuple(
                group if isinstance(group, Group) else from_fields(Group, group) for group in groups
            )
        for bot in ("teammate_bot", "opponent_bot"):
            fields[bot] = member_named(Bot, fields[bot]).name.lower()
        if self.scatter is not None:
            most = MAP_ROWS * MAP_COLUMNS
            fields["scatter"] = _span("scatter", self.scatter, whole_number, 3, most)
        if self.board is not None and not isinstance(self.board, str):
            raise TypeError(f"a board is the drawing's text, not {self.board!r}; read the file")
        has_groups = bool(self.attackers or self.defenders or self.clutter)
        if has_groups + (self.scatter is not None) + (self.board is not None) != 1:
            raise ValueError("a scenario takes exactly one of: groups, scatter, board")
        if has_groups:
            self._check_groups()

    @staticmethod
    def named(name: str) -> "Scenario":
        """Return a built-in scenario, to use or to vary with `dataclasses.replace`."""
        from moba_lanepush.tasks.presets import PRESETS  # they are built from this class

        require_known("scenario", name, PRESETS)
        return PRESETS[name]

    def _check_groups(self) -> None:
        if len(self.attackers) + len(self.defenders) + len(self.clutter) > MAX_GROUPS:
            raise ValueError(f"a scenario has at most {MAX_GROUPS} groups")
        for side, groups in (("attackers", self.attackers), ("defenders", self.defenders)):
            if any(not group.choices() <= set(UNITS) for group in groups):
                raise ValueError(f"the {side} field only units; terrain and items are clutter")
            if (most := sum(group.most(AVATARS) for group in groups)) > MAX_AVATARS:
                raise ValueError(f"the {side} can have {most} avatars; the limit is {MAX_AVATARS}")
        if any(group.most(AVATARS + STRUCTURES) for group in self.clutter):
            raise ValueError("clutter is neutral, so it cannot hold avatars or structures")
        needs = {
            "a structure among the defenders": (g.most(STRUCTURES) for g in self.defenders),
            "an avatar among the attackers": (g.most(AVATARS) for g in self.attackers),
            "a creep with a key among the attackers, such as Group('creep', keys=1)": (
                g.most([Kind.CREEP]) and g.keys for g in self.attackers
            ),
        }
        for need, met in needs.items():
            if not any(met):
                raise ValueError(f"a lane push needs {need}")

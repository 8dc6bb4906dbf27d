"""What a scenario places: groups at the start, and spawners as the game goes on."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from moba_lanepush.checks import real_number, require_known, whole_number
from moba_lanepush.engine.vocabulary import (
    AVATARS,
    MAP_COLUMNS,
    MAP_ROWS,
    MAX_LEVEL,
    WALKERS,
    Kind,
    Side,
    member_named,
)

MAX_TICKS, MAX_SPAWNED = 30_000, 30
_KINDS_NAMED = {kind.name.lower(): (kind,) for kind in Kind if kind != Kind.VOID}
_KINDS_NAMED_WITH_SETS: dict[str, tuple[Kind, ...]] = {**_KINDS_NAMED, "avatar": AVATARS}


def span(name: str, value: Any, check: Callable[..., Any], low: float, high: float) -> Any:
    """Return a number, or a (low, high) pair, as a checked pair."""
    pair = tuple(value) if isinstance(value, list | tuple) else (value, value)
    if len(pair) != 2:
        raise ValueError(f"{name} must be a number or a (low, high) pair, not {value!r}")
    pair = tuple(check(name, end, low, high) for end in pair)
    if pair[0] > pair[1]:
        raise ValueError(f"{name} must run from low to high, not {value!r}")
    return pair


def from_fields[Built](cls: Callable[..., Built], fields: Any) -> Built:
    """Build a group, spawner or scenario from the dict that JSON makes of it."""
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
            "count": span("count", self.count, whole_number, 0, MAP_ROWS * MAP_COLUMNS),
            "levels": span("levels", self.levels, whole_number, 1, MAX_LEVEL),
            "health": span("health, a share of the maximum,", self.health, real_number, 0, 1),
            "rows": span("rows", self.rows, whole_number, 0, MAP_ROWS - 1),
            "columns": span("columns", self.columns, whole_number, 0, MAP_COLUMNS - 1),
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


@dataclasses.dataclass(frozen=True)
class Spawner:
    """Places creeps or items again and again, on free cells of a region.

    Attributes:
        kind: `creep`, `medicine` or `adrenaline`.
        side: Whose creeps they are, `attackers` or `defenders`; by default they are neutral.
        every: The ticks from one time to the next.
        first: The tick of the first time.
        count: How many it places each time.
        most: It places none while so many of its own are there; by default `count`.
        levels: Each creep's level, at first.
        growth: How many levels that rises each time.
        health: Each creep's health, as a share of its maximum.
        keys: How many creeps carry a key, if their side has none and fewer than two lie about.
        rows: The rows of the region.
        columns: Its columns.
    """

    kind: str
    side: str | None = None
    every: int = 20
    _: dataclasses.KW_ONLY
    first: int = 0
    count: int = 1
    most: int | None = None
    levels: int | tuple[int, int] = 1
    growth: float = 0.0
    health: float = 1.0
    keys: int = 0
    rows: int | tuple[int, int] = (0, MAP_ROWS - 1)
    columns: int | tuple[int, int] = (0, MAP_COLUMNS - 1)

    def __post_init__(self) -> None:
        kind = self.kind.name.lower() if isinstance(self.kind, Kind) else self.kind
        require_known("kind for a spawner", kind, ("creep", "medicine", "adrenaline"))
        count = whole_number("a spawner's count", self.count, 1, MAX_SPAWNED)
        most = count if self.most is None else self.most
        vars(self).update(
            kind=kind,
            side=None if self.side is None else member_named(Side, self.side).name.lower(),
            every=whole_number("every", self.every, 1, MAX_TICKS),
            first=whole_number("first", self.first, 0, MAX_TICKS),
            count=count,
            most=whole_number("most", most, count, MAX_SPAWNED),
            levels=span("levels", self.levels, whole_number, 1, MAX_LEVEL),
            growth=real_number("growth", self.growth, 0, MAX_LEVEL),
            health=real_number("health, a share of the maximum,", self.health, 0, 1),
            keys=whole_number("keys", self.keys, 0, count),
            rows=span("rows", self.rows, whole_number, 0, MAP_ROWS - 1),
            columns=span("columns", self.columns, whole_number, 0, MAP_COLUMNS - 1),
        )
        if (kind != "creep" and self.side) or (self.keys and not self.side):
            raise ValueError("only creeps have a side, and only a side's creeps bring keys")

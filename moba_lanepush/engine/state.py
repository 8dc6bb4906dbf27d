"""A game as one NumPy record, and the only functions that change what stands where."""

from typing import Any, TypeAlias

import numpy as np

from moba_lanepush.engine.cells import CELL_COUNT, WORDS, Cells, load, toggle
from moba_lanepush.engine.vocabulary import (
    KIND_COUNT,
    MAP_COLUMNS,
    MAP_ROWS,
    MAX_AVATARS,
    TEAM_COUNT,
    Kind,
    Side,
)
from moba_lanepush.jit import inlined

MAX_UNITS = MAP_ROWS * MAP_COLUMNS
NOBODY = -1
# Seat `side * MAX_AVATARS + n` is that side's nth avatar.
SEAT_COUNT = len(Side) * MAX_AVATARS

UNIT = np.dtype(
    [
        ("progress", np.float32),  # the shaped reward's potential, for seated avatars
        ("health", np.int32),  # 0 once dead
        ("change", np.int32),  # the last tick's healing less its damage
        ("cell", np.int16),
        ("target", np.int16),  # the cell that the last tick's action touched
        ("kind", np.int8),
        ("team", np.int8),
        ("level", np.int8),
        ("bot", np.int8),
        ("action", np.int8),  # what it did in the last tick
        ("has_key", np.bool_),
        ("seated", np.bool_),  # takes its actions from outside
    ],
    align=True,
)
GAME = np.dtype(
    [
        ("stream", np.uint64),
        ("key", np.uint64),  # the stream as the game began; policies draw from it
        ("origin", np.uint64),  # the seed that the stream descends from
        ("tick", np.int64),
        ("unit_count", np.uint8),
        ("attacking_team", np.int8),
        ("outcome", np.int8),
        ("seats", np.int16, (SEAT_COUNT,)),  # indices into units, or NOBODY
        ("team_cells", np.uint64, (TEAM_COUNT, WORDS)),
        ("kind_cells", np.uint64, (KIND_COUNT, WORDS)),  # under VOID: the bare ground
        ("ground", np.int8, (CELL_COUNT,)),
        ("occupant", np.uint8, (CELL_COUNT,)),  # indices into units, valid where one stands
        ("wall_health", np.int16, (CELL_COUNT,)),
        ("units", UNIT, (MAX_UNITS,)),
        # A saved state ends with its last unit. The rest belongs to the game's place in its batch.
        ("own_origin", np.uint64),
        ("turn_order", np.uint8, (MAX_UNITS,)),
    ],
    align=True,
)
_FIELDS: Any = GAME.fields
UNITS_OFFSET, UNIT_COUNT_OFFSET = (int(_FIELDS[name][1]) for name in ("units", "unit_count"))
# Records have no static type: these names say which dtype a kernel expects.
Game: TypeAlias = Any
Unit: TypeAlias = Any


@inlined
def is_avatar(kind: int) -> bool:
    return Kind.ATTACKER <= kind <= Kind.FIGHTER


@inlined
def is_structure(kind: int) -> bool:
    return kind >= Kind.TOWER


@inlined
def is_unit(kind: int) -> bool:
    return kind >= Kind.CREEP


@inlined
def is_walker(kind: int) -> bool:
    return Kind.CREEP <= kind <= Kind.FIGHTER


@inlined
def other_team(team: int) -> int:
    return 3 - team


@inlined
def side_of(game: Game, team: int) -> int:
    return Side.ATTACKERS.value if team == game.attacking_team else Side.DEFENDERS.value


@inlined
def cells_of(game: Game, kind: Kind) -> Cells:
    return load(game.kind_cells[kind.value])


@inlined
def team_cells(game: Game, team: int) -> Cells:
    return load(game.team_cells[team])


@inlined
def occupied(game: Game) -> Cells:
    return load(game.team_cells[0]) | load(game.team_cells[1]) | load(game.team_cells[2])


@inlined
def structures(game: Game) -> Cells:
    return cells_of(game, Kind.TOWER) | cells_of(game, Kind.BASE)


@inlined
def avatars(game: Game) -> Cells:
    return occupied(game) - structures(game) - cells_of(game, Kind.CREEP)


@inlined
def walls(game: Game) -> Cells:
    return cells_of(game, Kind.WALL) | cells_of(game, Kind.BREAKABLE_WALL)


@inlined
def unit_at(game: Game, cell: int) -> Unit:
    return game.units[game.occupant[cell]]


@inlined
def set_ground(game: Game, cell: int, kind: int) -> None:
    toggle(game.kind_cells[game.ground[cell]], cell)
    game.ground[cell] = kind
    toggle(game.kind_cells[game.ground[cell]], cell)


@inlined
def lift(game: Game, unit: Unit) -> None:
    """Take a unit off the map."""
    toggle(game.kind_cells[unit.kind], unit.cell)
    toggle(game.team_cells[unit.team], unit.cell)


@inlined
def put(game: Game, index: int, cell: int) -> None:
    """Stand a unit that is off the map on an unoccupied cell."""
    unit = game.units[index]
    unit.cell = cell
    game.occupant[cell] = index
    toggle(game.kind_cells[unit.kind], cell)
    toggle(game.team_cells[unit.team], cell)

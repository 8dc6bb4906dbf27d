"""A game as one NumPy record, and the only functions that change what stands where."""

from typing import Any

import numpy as np

from moba_lanepush.engine.bitset import WORDS, Cells, load
from moba_lanepush.engine.cells import CELL_COUNT, FLIP, NOWHERE, intersects, toggle
from moba_lanepush.engine.vocabulary import (
    KIND_COUNT,
    MAP_COLUMNS,
    MAP_ROWS,
    MAX_AVATARS,
    TEAM_COUNT,
    TOTAL_COUNT,
    Action,
    Kind,
    Side,
)
from moba_lanepush.jit import inlined

MAX_UNITS = MAP_ROWS * MAP_COLUMNS
NOBODY = -1
# Seat `side * MAX_AVATARS + n` is that side's nth avatar.
SEAT_COUNT = len(Side) * MAX_AVATARS

MAX_SPAWNERS = 8


def _fields(kind: Any, *names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names]


UNIT = np.dtype(
    [
        ("change", np.int32),  # the last tick's healing less its damage
        ("health", np.int16),  # 0 once dead
        ("cell", np.int16),
        # What it did in the last tick:
        ("target", np.int16),  # the cell that its action touched
        ("amount", np.int16),  # of damage, healing, or what its item gave
        ("victim", np.uint8),  # whom it hit, healed or took a key from
        ("action", np.int8),
        ("item", np.int8),  # the kind that it collected
        ("lethal", np.bool_),  # whether its hit alone was enough to kill
        *_fields(np.int8, "kind", "team", "level", "bot"),
        ("seat", np.int8),  # or NOBODY
        ("spawner", np.int8),  # that made it, or NOBODY
        ("has_key", np.bool_),
        ("seated", np.bool_),  # takes its actions from outside
    ],
    align=True,
)
SPAWNER = np.dtype(
    [
        *_fields(np.float32, "growth", "health"),
        *_fields(np.int16, "every", "first"),
        *_fields(np.int8, "kind", "team", "count", "most", "keys", "lowest", "highest"),
        *_fields(np.int8, "top", "bottom", "left", "right"),
    ],
    align=True,
)
# What a scenario adds to a lane push. All zeros add nothing.
PLAN = np.dtype(
    [
        *_fields(np.int16, "first_respawn", "last_respawn"),  # ticks of waiting; 0 for never
        *_fields(np.int16, "overtime", "overtime_damage"),
        *_fields(np.int8, "last_hits_a_level", "levels_a_kill", "spawner_count"),
        ("spawners", SPAWNER, (MAX_SPAWNERS,)),
    ],
    align=True,
)
GAME = np.dtype(
    [
        ("stream", np.uint64),
        ("key", np.uint64),  # the stream as the game began; policies draw from it
        ("origin", np.uint64),  # the seed that the stream descends from
        ("tick", np.int64),
        ("tick_limit", np.int16),  # the scenario's own, or 0
        ("unit_count", np.uint8),
        ("attacking_team", np.int8),
        ("first_team", np.int8),  # whose avatars have the first five seats
        ("mirrored_team", np.int8),  # which sees the map mirrored, or NOBODY
        ("outcome", np.int8),
        ("reward", np.int8),  # the scenario's own scheme
        ("goals", np.int8, (TEAM_COUNT,)),
        ("is_lane_push", np.bool_),  # whether its goals are the usual ones
        ("guards_bases", np.bool_),
        ("is_extended", np.bool_),  # whether the fields from `plan` to `respawn_at` are in use
        ("seats", np.int16, (SEAT_COUNT,)),  # indices into units, or NOBODY
        ("progress", np.float32, (SEAT_COUNT,)),  # as last paid for
        ("team_cells", np.uint64, (TEAM_COUNT, WORDS)),
        ("kind_cells", np.uint64, (KIND_COUNT, WORDS)),  # under VOID: the bare ground
        ("ground", np.int8, (CELL_COUNT,)),
        ("occupant", np.uint8, (CELL_COUNT,)),  # indices into units, valid where one stands
        ("wall_health", np.int16, (CELL_COUNT,)),
        ("units", UNIT, (MAX_UNITS,)),
        ("plan", PLAN),
        ("totals", np.int32, (SEAT_COUNT, TOTAL_COUNT)),
        ("homes", np.int16, (SEAT_COUNT,)),
        ("respawn_at", np.int32, (SEAT_COUNT,)),
        # The rest belongs to the game's place in its batch, and to no saved state.
        ("own_origin", np.uint64),
        ("earned", np.float64, (SEAT_COUNT,)),  # by the last tick's events
        ("queues", np.dtype(_fields(np.uint8, "turn", "blow")), (MAX_UNITS,)),  # of units' indices
    ],
    align=True,
)
OFFSETS: dict[str, int] = {name: field[1] for name, field in (GAME.fields or {}).items()}
# Records have no static type: these names say which dtype a kernel expects.
type Game = Any
type Unit = Any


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
def bench_of(game: Game, team: int) -> int:
    """Return 0 if the team has the first five seats, else 1. As a rule that is its `Side`."""
    return 0 if team == game.first_team else 1


@inlined
def goal_of(game: Game, team: int) -> int:
    return int(game.goals[team])


@inlined
def flip_of(game: Game, unit: Unit) -> int:
    """Return `FLIP` if the unit sees the map mirrored, and breaks ties from the right; else 0."""
    return FLIP if unit.team == game.mirrored_team else 0


@inlined
def respawns(game: Game) -> bool:
    return bool(game.is_extended and game.plan.first_respawn > 0)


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
def exposed_structures(game: Game, team: int) -> Cells:
    """Return the team's structures that can be hurt: a guarded base cannot while a tower stands."""
    own = structures(game) & team_cells(game, team)
    if game.guards_bases and intersects(own, cells_of(game, Kind.TOWER)):
        return own & cells_of(game, Kind.TOWER)
    return own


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


@inlined
def new_unit(game: Game, index: int, kind: int, team: int, level: int) -> Unit:
    """Clear a slot for a unit that has yet to be given its health and its cell."""
    unit = game.units[index]
    unit.kind, unit.team, unit.level, unit.has_key = kind, team, level, False
    unit.action, unit.target, unit.victim, unit.lethal = Action.WAIT.value, NOWHERE, 0, False
    unit.change = unit.amount = unit.item = unit.bot = 0
    unit.seat, unit.spawner, unit.seated = NOBODY, NOBODY, False
    return unit


@inlined
def extend(game: Game, plan: Any) -> None:
    """Follow a plan from now on, and count the seats' totals."""
    game.is_extended, game.plan = True, plan
    for seat in range(SEAT_COUNT):
        is_taken = game.seats[seat] != NOBODY
        game.homes[seat] = game.units[game.seats[seat]].cell if is_taken else NOWHERE
        game.respawn_at[seat] = 0
        for term in range(TOTAL_COUNT):
            game.totals[seat, term] = 0

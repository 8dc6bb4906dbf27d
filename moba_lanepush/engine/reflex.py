"""`reflex`, the dumbest script that might win. It reads one frame and its mask, and no more."""

from moba_lanepush.engine.actions import is_legal, key_carriers, key_to_take
from moba_lanepush.engine.bitset import Cells, is_empty
from moba_lanepush.engine.cells import (
    CELL_COUNT,
    NOWHERE,
    column_of,
    intersects,
    mirrored,
    pop,
    row_of,
    within,
)
from moba_lanepush.engine.records import RulesRecord
from moba_lanepush.engine.rng import peek_fraction
from moba_lanepush.engine.sight import (
    closest,
    enemy_structures,
    foes_seen,
    items_seen,
    units_seen,
    view,
)
from moba_lanepush.engine.skills import is_good_hit, medicine, objective
from moba_lanepush.engine.state import (
    Game,
    Unit,
    cells_of,
    flip_of,
    goal_of,
    structures,
    team_cells,
)
from moba_lanepush.engine.vocabulary import (
    MAP_COLUMNS,
    MAP_ROWS,
    Action,
    Goal,
    Kind,
)
from moba_lanepush.jit import kernel


@kernel
def _can(game: Game, rules: RulesRecord, unit: Unit, action: Action) -> bool:
    return is_legal(game, rules, unit, action.value)


@kernel
def _walk(game: Game, rules: RulesRecord, unit: Unit, down: int, right: int) -> Action:
    """Step along the longer axis of an offset or, if that is blocked, along the other."""
    toss = peek_fraction(game, unit.cell) - 0.5
    upright = Action.DOWN if down + toss > 0 else Action.UP
    sideways = Action.RIGHT if right + toss > 0 else Action.LEFT
    first, second = (upright, sideways) if abs(down) > abs(right) else (sideways, upright)
    return first if _can(game, rules, unit, first) else second


@kernel
def _walk_at(game: Game, rules: RulesRecord, unit: Unit, cells: Cells) -> Action:
    cell = closest(game, unit, cells)
    down, right = row_of(cell) - row_of(unit.cell), column_of(cell) - column_of(unit.cell)
    return _walk(game, rules, unit, down, right)


@kernel
def _push(game: Game, rules: RulesRecord, unit: Unit) -> Action:
    """Take the key, hit what is in range, walk at the tower."""
    allies = (units_seen(game, unit) & team_cells(game, unit.team)) - structures(game)
    carriers = key_carriers(game, allies & cells_of(game, Kind.CREEP))
    keys, goals = items_seen(game, unit, Kind.KEY) | carriers, enemy_structures(game, unit)
    if key_to_take(game, unit) != NOWHERE:
        return Action.USE
    if not unit.has_key and not is_empty(keys):
        return _walk_at(game, rules, unit, keys)
    for attack in (Action.ATTACK_STRUCTURE, Action.ATTACK_UNIT):
        if _can(game, rules, unit, attack):
            return attack
    if intersects(goals, view(unit)):
        return _walk_at(game, rules, unit, goals & view(unit))
    # Until the tower is in sight, make for the enemy's side, level with the allies.
    down = 0
    while not is_empty(allies):
        cell, allies = pop(allies)
        down += row_of(cell) - row_of(unit.cell)
    return _walk(game, rules, unit, down, 1 if unit.team == 1 else -1)


@kernel
def _search(game: Game, rules: RulesRecord, unit: Unit, drift: float) -> Action:
    """With no memory, the best search is to drift to an edge and then to follow it round."""
    flip = flip_of(game, unit)
    row, column = row_of(unit.cell), column_of(mirrored(unit.cell) if flip else unit.cell)
    at_top, at_bottom = row == 0, row == MAP_ROWS - 1  # which its mask tells
    at_left, at_right = column == 0, column == MAP_COLUMNS - 1
    down = (at_right and not at_bottom) - (at_left and not at_top)
    right = (at_top and not at_right) - (at_bottom and not at_left)
    toss = peek_fraction(game, CELL_COUNT + unit.cell)
    if drift == 0 or not (down or right):
        wander = (toss - drift) / (1 - drift)
        down, right = (0, 1) if toss < drift else ((wander < 0.25) - (wander > 0.75), 0)
    return _walk(game, rules, unit, down, -right if flip else right)


@kernel
def reflex(game: Game, rules: RulesRecord, unit: Unit) -> Action:
    """Take the items that help, hit what is in range, and walk at whatever the goal is about."""
    goal = goal_of(game, unit.team)
    if game.is_lane_push or goal in (Goal.DESTROY, Goal.RAZE):
        return _push(game, rules, unit)
    fights = goal not in (Goal.REACH, Goal.LEVELS) and _can(game, rules, unit, Action.ATTACK_UNIT)
    wanted, _ = medicine(game, rules, unit)
    if not fights:
        wanted = wanted | items_seen(game, unit, Kind.ADRENALINE)
    if goal == Goal.OUTLAST and not unit.has_key:
        wanted = wanted | items_seen(game, unit, Kind.KEY)
    if is_empty(wanted) and fights:
        waits = goal == Goal.LAST_HITS and not is_good_hit(game, rules, unit)
        return Action.WAIT if waits else Action.ATTACK_UNIT
    if is_empty(wanted):
        wanted = foes_seen(game, unit) if goal == Goal.OUTLAST else objective(game, rules, unit)[0]
    if not intersects(wanted, view(unit)) and goal in (Goal.KILL, Goal.OUTLAST):
        wanted = team_cells(game, unit.team) - within(unit.cell, 1)
    if intersects(wanted, view(unit)):
        return _walk_at(game, rules, unit, wanted & view(unit))
    drift = 0.8 if goal == Goal.REACH else 0.5 if goal in (Goal.CLEAR, Goal.LEVELS) else 0.0
    return _search(game, rules, unit, drift)

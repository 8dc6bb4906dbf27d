"""`reflex`, the dumbest script that might win. It reads one frame and its mask, and no more."""

from moba_lanepush.engine.actions import is_legal, key_carriers, key_to_take
from moba_lanepush.engine.cells import (
    NOWHERE,
    Cells,
    column_of,
    intersects,
    is_empty,
    nearest,
    pop,
    row_of,
)
from moba_lanepush.engine.records import RulesRecord
from moba_lanepush.engine.rng import peek_fraction
from moba_lanepush.engine.sight import enemy_structures, items_seen, units_seen, view
from moba_lanepush.engine.state import Game, Unit, cells_of, team_cells
from moba_lanepush.engine.vocabulary import Action, Kind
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
    cell = nearest(cells, unit.cell)
    down, right = row_of(cell) - row_of(unit.cell), column_of(cell) - column_of(unit.cell)
    return _walk(game, rules, unit, down, right)


@kernel
def reflex(game: Game, rules: RulesRecord, unit: Unit) -> Action:
    """Take the key, hit what is in range, walk at the tower."""
    allies = units_seen(game, unit) & team_cells(game, unit.team)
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

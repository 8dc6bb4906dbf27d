"""The cell that each action would touch. An action that touches none is a wait."""

from moba_lanepush.engine.cells import (
    NOWHERE,
    Cells,
    cell_at,
    column_of,
    intersects,
    is_empty,
    only,
    pop,
    row_of,
    within,
)
from moba_lanepush.engine.records import RulesRecord
from moba_lanepush.engine.sight import enemy_structures, foes_seen, units_seen
from moba_lanepush.engine.state import (
    Game,
    Unit,
    cells_of,
    occupied,
    structures,
    team_cells,
    unit_at,
)
from moba_lanepush.engine.vocabulary import MAP_COLUMNS, MAP_ROWS, MAX_HEALTH, NEUTRAL, Action, Kind
from moba_lanepush.jit import inlined


@inlined
def is_move(action: int) -> bool:
    return Action.UP <= action <= Action.RIGHT


@inlined
def reach(rules: RulesRecord, unit: Unit) -> Cells:
    return within(unit.cell, rules.range[unit.kind])


@inlined
def full_health(rules: RulesRecord, unit: Unit) -> int:
    return int(rules.health[unit.kind, unit.level])


@inlined
def _weakest(game: Game, candidates: Cells) -> int:
    best, least = NOWHERE, MAX_HEALTH + 1
    while not is_empty(candidates):
        cell, candidates = pop(candidates)
        if unit_at(game, cell).health < least:
            best, least = cell, unit_at(game, cell).health
    return best


@inlined
def _unit_target(game: Game, rules: RulesRecord, unit: Unit) -> int:
    foes = foes_seen(game, unit) & reach(rules, unit)
    if unit.kind == Kind.TOWER:
        if intersects(foes, cells_of(game, Kind.CREEP)):
            foes = foes & cells_of(game, Kind.CREEP)
    elif is_empty(foes):
        foes = units_seen(game, unit) & team_cells(game, NEUTRAL) & reach(rules, unit)
    return _weakest(game, foes)


@inlined
def key_carriers(game: Game, candidates: Cells) -> Cells:
    """Return those of the occupied cells whose unit carries a key."""
    carriers = candidates
    while not is_empty(candidates):
        cell, candidates = pop(candidates)
        if not unit_at(game, cell).has_key:
            carriers = carriers - only(cell)
    return carriers


@inlined
def key_to_take(game: Game, unit: Unit) -> int:
    """Return the cell of an adjacent allied creep whose key this avatar could take."""
    if unit.has_key:
        return NOWHERE
    creeps = cells_of(game, Kind.CREEP) & team_cells(game, unit.team) & within(unit.cell, 1)
    return _weakest(game, key_carriers(game, creeps))


@inlined
def ally_to_heal(game: Game, rules: RulesRecord, unit: Unit) -> int:
    """Return the cell of the most wounded ally in a support's range, itself included."""
    best, deepest_wound = NOWHERE, 0
    if unit.kind == Kind.SUPPORT:
        allies = (team_cells(game, unit.team) & reach(rules, unit)) - structures(game)
        while not is_empty(allies):
            cell, allies = pop(allies)
            wound = full_health(rules, unit_at(game, cell)) - unit_at(game, cell).health
            if wound > deepest_wound:
                best, deepest_wound = cell, wound
    return best


@inlined
def _move_target(game: Game, unit: Unit, action: int) -> int:
    row = row_of(unit.cell) + (action == Action.DOWN) - (action == Action.UP)
    column = column_of(unit.cell) + (action == Action.RIGHT) - (action == Action.LEFT)
    if not (0 <= row < MAP_ROWS and 0 <= column < MAP_COLUMNS):
        return NOWHERE
    cell = cell_at(row, column)
    return NOWHERE if intersects(only(cell), occupied(game) | cells_of(game, Kind.WALL)) else cell


@inlined
def target_of(game: Game, rules: RulesRecord, unit: Unit, action: int) -> int:
    """Return the cell that the action touches, or `NOWHERE` if it cannot be done."""
    if is_move(action):
        return _move_target(game, unit, action)
    if action == Action.ATTACK_UNIT:
        return _unit_target(game, rules, unit)
    if action == Action.ATTACK_STRUCTURE:
        return _weakest(game, enemy_structures(game, unit) & reach(rules, unit))
    if action == Action.USE:
        carrier = key_to_take(game, unit)
        return carrier if carrier != NOWHERE else ally_to_heal(game, rules, unit)
    return NOWHERE


@inlined
def is_legal(game: Game, rules: RulesRecord, unit: Unit, action: int) -> bool:
    return action == Action.WAIT or target_of(game, rules, unit, action) != NOWHERE

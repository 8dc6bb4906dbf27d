"""The cell that each action would touch. An action that touches none is a wait."""

import numpy as np

from moba_lanepush.engine.bitset import Cells, is_empty
from moba_lanepush.engine.cells import (
    NOWHERE,
    ROW_STRIDE,
    UNRANKED,
    cell_of,
    distance,
    intersects,
    only,
    pop,
    ranked,
    whole_map,
    within,
)
from moba_lanepush.engine.records import RulesRecord
from moba_lanepush.engine.sight import enemy_structures, foes_seen, open_structures, units_seen
from moba_lanepush.engine.state import (
    Game,
    Unit,
    cells_of,
    flip_of,
    occupied,
    structures,
    team_cells,
    unit_at,
)
from moba_lanepush.engine.vocabulary import (
    MAX_HEALTH,
    MAX_LEVEL,
    NEUTRAL,
    Action,
    Kind,
)
from moba_lanepush.jit import inlined

_STEPS = np.array([0, -ROW_STRIDE, ROW_STRIDE, -1, 1])  # by action


@inlined
def is_move(action: int) -> bool:
    return Action.UP <= action <= Action.RIGHT


@inlined
def step_of(move: int) -> int:
    """Return what a move adds to a cell's number. Beyond an edge lies no cell of the map."""
    return int(_STEPS[np.uint8(move)])


@inlined
def reach(rules: RulesRecord, unit: Unit) -> Cells:
    return within(unit.cell, rules.range[unit.kind])


@inlined
def full_health(rules: RulesRecord, unit: Unit) -> int:
    return int(rules.health[unit.kind, unit.level])


@inlined
def gain_levels(rules: RulesRecord, unit: Unit, levels: int) -> None:
    """Raise a unit's level, with the health that that brings if it is alive."""
    before = full_health(rules, unit)
    unit.level = min(unit.level + levels, MAX_LEVEL)
    unit.health += full_health(rules, unit) - before if unit.health else 0


@inlined
def retaliation(rules: RulesRecord, unit: Unit, victim: Unit) -> int:
    """Return the damage with which a neutral creep answers this unit's hit."""
    if victim.team == NEUTRAL and distance(victim.cell, unit.cell) <= rules.range[victim.kind]:
        return 1 * int(rules.damage[victim.kind, victim.level])
    return 0


@inlined
def as_seen(game: Game, unit: Unit, action: int) -> int:
    """Turn a move on the map into that in the unit's frame, or back."""
    is_sideways = Action.LEFT <= action <= Action.RIGHT
    return Action.LEFT + Action.RIGHT - action if is_sideways and flip_of(game, unit) else action


@inlined
def weakest(game: Game, unit: Unit, candidates: Cells) -> int:
    best, flip = UNRANKED, flip_of(game, unit)
    while not is_empty(candidates):
        cell, candidates = pop(candidates)
        best = min(best, ranked(unit_at(game, cell).health, cell, flip))
    return cell_of(best, flip)


@inlined
def _unit_target(game: Game, rules: RulesRecord, unit: Unit) -> int:
    foes = foes_seen(game, unit) & reach(rules, unit)
    if unit.kind == Kind.TOWER:
        if intersects(foes, cells_of(game, Kind.CREEP)):
            foes = foes & cells_of(game, Kind.CREEP)
    elif is_empty(foes):
        foes = units_seen(game, unit) & team_cells(game, NEUTRAL) & reach(rules, unit)
    return weakest(game, unit, foes)


@inlined
def _structure_target(game: Game, rules: RulesRecord, unit: Unit) -> int:
    """A guarded base can be hit, in vain: its tower may be out of sight, and masks tell no more."""
    near = open_structures(game, unit) & reach(rules, unit)
    if is_empty(near):
        near = enemy_structures(game, unit) & reach(rules, unit)
    return weakest(game, unit, near)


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
    return weakest(game, unit, key_carriers(game, creeps))


@inlined
def ally_to_heal(game: Game, rules: RulesRecord, unit: Unit) -> int:
    """Return the cell of the most wounded ally in a support's range, itself included."""
    best, flip = UNRANKED, flip_of(game, unit)
    if unit.kind == Kind.SUPPORT:
        allies = (team_cells(game, unit.team) & reach(rules, unit)) - structures(game)
        while not is_empty(allies):
            cell, allies = pop(allies)
            wound = full_health(rules, unit_at(game, cell)) - unit_at(game, cell).health
            if wound > 0:
                best = min(best, ranked(MAX_HEALTH - wound, cell, flip))
    return cell_of(best, flip)


@inlined
def _move_target(game: Game, unit: Unit, action: int) -> int:
    cell = unit.cell + step_of(action)
    free = whole_map() - occupied(game) - cells_of(game, Kind.WALL)
    return cell if intersects(only(cell), free) else NOWHERE


@inlined
def target_of(game: Game, rules: RulesRecord, unit: Unit, action: int) -> int:
    """Return the cell that the action touches, or `NOWHERE` if it cannot be done."""
    if is_move(action):
        return _move_target(game, unit, action)
    if action == Action.ATTACK_UNIT:
        return _unit_target(game, rules, unit)
    if action == Action.ATTACK_STRUCTURE:
        return _structure_target(game, rules, unit)
    if action == Action.USE:
        carrier = key_to_take(game, unit)
        return carrier if carrier != NOWHERE else ally_to_heal(game, rules, unit)
    return NOWHERE


@inlined
def is_legal(game: Game, rules: RulesRecord, unit: Unit, action: int) -> bool:
    return action == Action.WAIT or target_of(game, rules, unit, action) != NOWHERE

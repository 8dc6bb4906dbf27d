"""The scripts of towers, creeps and avatars.

A script keeps no memory. It knows the walls and where structures stand, and sees units and
items only in its own frame.
"""

from moba_lanepush.engine.actions import ally_to_heal, full_health, key_carriers, key_to_take, reach
from moba_lanepush.engine.cells import (
    NO_CELLS,
    NOWHERE,
    Cells,
    distance,
    intersects,
    is_empty,
    nearest,
    only,
    pop,
    whole_map,
    within,
)
from moba_lanepush.engine.records import RulesRecord
from moba_lanepush.engine.reflex import reflex
from moba_lanepush.engine.rng import peek_fraction
from moba_lanepush.engine.routes import approach, step_into
from moba_lanepush.engine.sight import enemy_structures, foes_seen, items_seen, units_seen
from moba_lanepush.engine.state import (
    NOBODY,
    Game,
    Unit,
    avatars,
    cells_of,
    is_avatar,
    side_of,
    structures,
    team_cells,
    unit_at,
)
from moba_lanepush.engine.vocabulary import (
    ACTION_COUNT,
    MAX_AVATARS,
    MAX_LEVEL,
    MAX_RANGE,
    NEUTRAL,
    Action,
    Bot,
    Kind,
)
from moba_lanepush.jit import inlined, kernel

_CREEP_TEMPER = 2  # a creep turns on foes this near
_GUARD_RADIUS = 2
_DETOUR = 2  # how far the expert goes out of its way for adrenaline
_ESCORT_LEAD = 1  # how far the expert walks ahead of its creeps
_WARINESS = 3  # how far a retreating expert keeps from a stronger foe's range
_WOUNDED = 0.5


@kernel
def _home(game: Game, unit: Unit) -> int:
    return nearest(structures(game) & team_cells(game, unit.team), unit.cell)


@kernel
def _push(game: Game, rules: RulesRecord, unit: Unit, quarry: Cells, shunned: Cells) -> Action:
    """Hit what is in range, else chase the quarry, else march on the enemy or guard home."""
    if intersects(foes_seen(game, unit), reach(rules, unit)):
        return Action.ATTACK_UNIT
    goals = enemy_structures(game, unit)
    if intersects(goals, reach(rules, unit)):
        return Action.ATTACK_STRUCTURE
    target, radius = (
        nearest(goals if is_empty(quarry) else quarry, unit.cell),
        rules.range[unit.kind],
    )
    if target == NOWHERE:
        target, radius = _home(game, unit), _GUARD_RADIUS
    return Action.WAIT if target == NOWHERE else approach(game, unit, target, radius, shunned)


@inlined
def _creep(game: Game, rules: RulesRecord, unit: Unit) -> Action:
    foes = foes_seen(game, unit)
    engaged = intersects(foes | enemy_structures(game, unit), reach(rules, unit))
    if not engaged and peek_fraction(game, unit.cell) >= rules.creep_pace:
        return Action.WAIT
    return _push(game, rules, unit, foes & within(unit.cell, _CREEP_TEMPER), NO_CELLS)


@inlined
def _leaves_key_to_learner(game: Game, unit: Unit) -> bool:
    if unit.seated:
        return False
    first_seat = side_of(game, unit.team) * MAX_AVATARS
    for seat in range(first_seat, first_seat + MAX_AVATARS):
        if game.seats[seat] != NOBODY:
            teammate = game.units[game.seats[seat]]
            if teammate.seated and teammate.health > 0:
                return True
    return False


@kernel
def _tower_fire(game: Game, rules: RulesRecord, unit: Unit, creeps: Cells) -> Cells:
    """Return the cells under enemy towers that have none of these creeps to shoot first."""
    fire = NO_CELLS
    towers = enemy_structures(game, unit) & cells_of(game, Kind.TOWER)
    while not is_empty(towers):
        tower, towers = pop(towers)
        covered = within(tower, rules.range[Kind.TOWER.value])
        if not intersects(covered, creeps):
            fire = fire | covered
    return fire


@inlined
def _fetch(game: Game, unit: Unit, items: Cells, shunned: Cells) -> Action:
    if is_empty(items):
        return Action.WAIT
    return step_into(game, unit, items, nearest(items, unit.cell), shunned)


@kernel
def _fetch_key(game: Game, unit: Unit, allies: Cells) -> Action:
    carriers = key_carriers(game, allies)
    if intersects(carriers, avatars(game)):
        return Action.WAIT
    if key_to_take(game, unit) != NOWHERE:
        return Action.USE
    if is_empty(carriers):
        return _fetch(game, unit, items_seen(game, unit, Kind.KEY), NO_CELLS)
    return approach(game, unit, nearest(carriers, unit.cell), 1, NO_CELLS)


@kernel
def _fetch_supplies(game: Game, rules: RulesRecord, unit: Unit, shunned: Cells) -> Action:
    """Fall back to medicine when wounded; pick up nearby adrenaline when no foe is in sight."""
    wanted = NO_CELLS
    if unit.health < _WOUNDED * full_health(rules, unit):
        wanted = items_seen(game, unit, Kind.MEDICINE)
    elif unit.level < MAX_LEVEL and is_empty(foes_seen(game, unit)):
        wanted = items_seen(game, unit, Kind.ADRENALINE) & within(unit.cell, _DETOUR)
    return _fetch(game, unit, wanted, shunned)


@kernel
def _rest(game: Game, rules: RulesRecord, unit: Unit) -> Action:
    """Heal if that is possible without taking a key."""
    heals = key_to_take(game, unit) == NOWHERE and ally_to_heal(game, rules, unit) != NOWHERE
    return Action.USE if heals else Action.WAIT


@kernel
def _besiege(game: Game, rules: RulesRecord, unit: Unit, allies: Cells, shunned: Cells) -> Action:
    """Advance with the creeps, and let them draw the tower's fire."""
    goal = nearest(enemy_structures(game, unit), unit.cell)
    creeps = allies & cells_of(game, Kind.CREEP)
    foes = foes_seen(game, unit)
    if not is_empty(creeps):
        vanguard = nearest(creeps, goal)
        fire = _tower_fire(game, rules, unit, creeps)
        # A creep close behind may need this cell to get past.
        leading = distance(unit.cell, vanguard) > _ESCORT_LEAD and (
            distance(unit.cell, goal) < distance(vanguard, goal)
        )
        if leading and intersects(fire, only(unit.cell)):
            return step_into(game, unit, whole_map() - fire, vanguard, shunned)
        if leading and not is_empty(fire) and not intersects(foes, within(unit.cell, MAX_RANGE)):
            return _rest(game, rules, unit)
    if unit.has_key and intersects(only(goal), reach(rules, unit)):
        return Action.ATTACK_STRUCTURE
    return _push(game, rules, unit, foes & within(unit.cell, _CREEP_TEMPER), shunned)


@kernel
def _threat(game: Game, rules: RulesRecord, hunters: Cells, margin: int) -> tuple[Cells, int]:
    """Return the cells within `margin` of these units' range, and their total health."""
    cells, health = NO_CELLS, 0
    while not is_empty(hunters):
        cell, hunters = pop(hunters)
        hunter = unit_at(game, cell)
        cells = cells | within(cell, rules.range[hunter.kind] + margin)
        health += hunter.health
    return cells, health


@kernel
def _hold(game: Game, rules: RulesRecord, unit: Unit, shunned: Cells) -> Action:
    """Fight under the structure's cover, but leave stronger avatars without a key to the tower."""
    home = _home(game, unit)
    cover = within(home, rules.range[Kind.TOWER.value])
    foes = foes_seen(game, unit)
    hunters = foes & avatars(game)
    danger, their_health = _threat(game, rules, hunters, _WARINESS)
    if their_health > unit.health and is_empty(key_carriers(game, hunters)):
        if intersects(danger, only(unit.cell)):
            hunted, _ = _threat(game, rules, hunters, 0)
            if intersects(hunted, only(unit.cell)):
                hunted = NO_CELLS
            retreat = step_into(game, unit, whole_map() - danger, home, shunned | hunted)
            if retreat != Action.WAIT:
                return retreat
        return (
            Action.ATTACK_UNIT if intersects(foes, reach(rules, unit)) else _rest(game, rules, unit)
        )
    if intersects(foes, cover | reach(rules, unit)):
        return _push(game, rules, unit, foes & cover, shunned)
    homeward = approach(game, unit, home, 1, shunned)
    return _rest(game, rules, unit) if homeward == Action.WAIT else homeward


@kernel
def _expert(game: Game, rules: RulesRecord, unit: Unit) -> Action:
    allies = (units_seen(game, unit) & team_cells(game, unit.team)) - structures(game)
    shunned = NO_CELLS
    errand = Action.WAIT
    if _leaves_key_to_learner(game, unit):
        shunned = items_seen(game, unit, Kind.KEY)
    elif not unit.has_key:
        errand = _fetch_key(game, unit, allies)
    if errand == Action.WAIT:
        errand = _fetch_supplies(game, rules, unit, shunned)
    if errand != Action.WAIT:
        return errand
    if unit.team == game.attacking_team:
        return _besiege(game, rules, unit, allies, shunned)
    return _hold(game, rules, unit, shunned)


@kernel
def avatar_action(game: Game, rules: RulesRecord, unit: Unit, bot: int) -> int:
    """Return what the bot would do with this avatar."""
    if bot == Bot.EXPERT:
        return _expert(game, rules, unit).value
    if bot == Bot.REFLEX:
        return reflex(game, rules, unit).value
    if bot == Bot.RUSH:
        keys = items_seen(game, unit, Kind.KEY)
        return _push(game, rules, unit, foes_seen(game, unit), keys).value
    if bot == Bot.RANDOM:
        return int(peek_fraction(game, unit.cell) * ACTION_COUNT)
    return Action.WAIT.value


@inlined
def scripted_action(game: Game, rules: RulesRecord, unit: Unit) -> int:
    """Return the action of a unit that nobody outside controls."""
    if is_avatar(unit.kind):
        return avatar_action(game, rules, unit, unit.bot)
    if unit.kind == Kind.CREEP and unit.team != NEUTRAL:
        return _creep(game, rules, unit).value
    return Action.ATTACK_UNIT.value if unit.kind == Kind.TOWER else Action.WAIT.value

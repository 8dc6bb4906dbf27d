"""`expert`: the skills, put in the order that each goal needs."""

from moba_lanepush.engine.actions import full_health, reach, weakest
from moba_lanepush.engine.bitset import NO_CELLS, is_empty
from moba_lanepush.engine.cells import NOWHERE, count, distance, intersects, nearest, only, within
from moba_lanepush.engine.goals import HOME_RADIUS
from moba_lanepush.engine.records import RulesRecord
from moba_lanepush.engine.routes import approach
from moba_lanepush.engine.sight import (
    closest,
    enemy_structures,
    foes_seen,
    items_seen,
    open_structures,
)
from moba_lanepush.engine.skills import (
    besiege,
    fetch,
    fetch_key,
    fetch_supplies,
    friends,
    hold,
    home_of,
    is_good_hit,
    leaves_key_to_learner,
    medicine,
    next_clash,
    objective,
    patrol,
    pursue,
    push,
    rest,
    strength,
    threat,
    tower_fire,
    withdraw,
)
from moba_lanepush.engine.state import (
    Game,
    Unit,
    avatars,
    cells_of,
    flip_of,
    goal_of,
    other_team,
    structures,
    team_cells,
    unit_at,
)
from moba_lanepush.engine.vocabulary import (
    MAX_RANGE,
    Action,
    Goal,
    Kind,
)
from moba_lanepush.jit import kernel

_ERRAND = 4  # how far a fighter goes for medicine
_BLOWS_LEFT = 2  # with fewer, it backs out of a team's fight
_OPENING = 32  # ticks of a match in which it waits by its tower for the other side to come
_SPENT = 0.2  # the share of health with which it leaves a match's front


@kernel
def _lane(game: Game, rules: RulesRecord, unit: Unit) -> Action:
    _, allies = friends(game, unit)
    shunned = NO_CELLS
    errand = Action.WAIT
    if leaves_key_to_learner(game, unit):
        shunned = items_seen(game, unit, Kind.KEY)
    elif not unit.has_key:
        errand = fetch_key(game, unit, allies)
    if errand == Action.WAIT:
        errand = fetch_supplies(game, rules, unit, shunned)
    if errand != Action.WAIT:
        return errand
    if goal_of(game, unit.team) == Goal.DESTROY:
        return besiege(game, rules, unit, allies, shunned)
    return hold(game, rules, unit, shunned)


@kernel
def _fight(game: Game, rules: RulesRecord, unit: Unit) -> Action:
    """Gather items, strike first, and in a team leave the last blows to the others."""
    foes, (allies, _) = foes_seen(game, unit) & avatars(game), friends(game, unit)
    engaged = intersects(foes, reach(rules, unit))
    is_safe = not engaged and not intersects(threat(game, rules, foes, 0)[0], only(unit.cell))
    wanted, shunned = medicine(game, rules, unit)
    wanted = wanted & within(unit.cell, _ERRAND)
    if is_safe and (is_empty(allies) or is_empty(foes)):
        wanted = wanted | items_seen(game, unit, Kind.ADRENALINE)
    errand = fetch(game, unit, wanted, shunned)
    blows, their_health = strength(game, rules, foes)
    if (
        errand == Action.WAIT
        and not is_empty(allies)
        and unit.health < min(_BLOWS_LEFT * blows, their_health)
    ):
        errand = withdraw(game, unit, threat(game, rules, foes, 1)[0], closest(game, unit, allies))
    if errand != Action.WAIT:
        return errand
    if engaged:
        return Action.ATTACK_UNIT
    # Two who both wait would wait for ever, so it comes on now and then.
    if is_safe and is_empty(allies) and not is_empty(foes) and game.tick % 4:
        return rest(game, rules, unit)
    return pursue(game, rules, unit, shunned)


@kernel
def _cut_off(game: Game, rules: RulesRecord, unit: Unit) -> Action:
    """Get between the prey and its tower."""
    prey = closest(game, unit, foes_seen(game, unit) & avatars(game))
    refuge = closest(game, unit, enemy_structures(game, unit))
    if intersects(only(prey), reach(rules, unit)):
        return Action.ATTACK_UNIT
    if refuge == NOWHERE:
        return pursue(game, rules, unit, NO_CELLS)
    if prey == NOWHERE:
        return approach(game, unit, refuge, MAX_RANGE + 1, NO_CELLS)
    if distance(unit.cell, refuge) <= distance(prey, refuge):
        return pursue(game, rules, unit, NO_CELLS)
    return approach(game, unit, nearest(within(prey, 2), refuge, flip_of(game, unit)), 0, NO_CELLS)


@kernel
def _flee(game: Game, rules: RulesRecord, unit: Unit) -> Action:
    """Go home round the hunters' reach, or through it if there is no other way."""
    hunted, _ = threat(game, rules, foes_seen(game, unit) & avatars(game), 0)
    step = approach(game, unit, home_of(game, unit), HOME_RADIUS, hunted)
    return pursue(game, rules, unit, NO_CELLS) if step == Action.WAIT else step


@kernel
def _farm(game: Game, rules: RulesRecord, unit: Unit) -> Action:
    """Meet each wave, and hit its weakest creep only so as to get the last hit."""
    creeps, radius = objective(game, rules, unit)
    if is_empty(creeps):
        return approach(game, unit, next_clash(game, unit), 1, NO_CELLS)
    step = approach(game, unit, weakest(game, unit, creeps), radius, NO_CELLS)
    return Action.ATTACK_UNIT if step == Action.WAIT and is_good_hit(game, rules, unit) else step


@kernel
def _clear(game: Game, rules: RulesRecord, unit: Unit) -> Action:
    """Waste no medicine, and start no fight that would be fatal."""
    camps, _ = objective(game, rules, unit)
    near, is_fatal = camps & reach(rules, unit), False
    if not is_empty(camps):
        camp = unit_at(game, weakest(game, unit, camps if is_empty(near) else near))
        rounds = camp.health // max(rules.damage[unit.kind, unit.level], 1) + 1
        is_fatal = rounds * rules.damage[camp.kind, camp.level] >= unit.health
    wanted, shunned = medicine(game, rules, unit)
    errand = fetch(game, unit, wanted | items_seen(game, unit, Kind.ADRENALINE), shunned)
    if errand != Action.WAIT:
        return errand
    return patrol(game, unit, shunned) if is_fatal else pursue(game, rules, unit, shunned)


@kernel
def _resupply(game: Game, rules: RulesRecord, unit: Unit, is_pressed: bool) -> Action:
    """Heal, behind the lines if need be; else get a key."""
    errand = Action.WAIT
    if not is_pressed:
        errand = fetch(game, unit, medicine(game, rules, unit)[0], NO_CELLS)
        if errand == Action.WAIT and unit.health < _SPENT * full_health(rules, unit):
            base = closest(game, unit, cells_of(game, Kind.BASE) & team_cells(game, unit.team))
            errand = approach(game, unit, base, 1, NO_CELLS) if base != NOWHERE else errand
    if errand == Action.WAIT and not unit.has_key and not leaves_key_to_learner(game, unit):
        errand = fetch_key(game, unit, friends(game, unit)[1])
    return errand


@kernel
def _match(game: Game, rules: RulesRecord, unit: Unit) -> Action:
    """Let the other side come under the tower first, defend it always, and push when they die."""
    foes, goals, home = foes_seen(game, unit), open_structures(game, unit), home_of(game, unit)
    rivals, at_goal = foes & avatars(game), intersects(goals, reach(rules, unit))
    if not at_goal:
        errand = _resupply(game, rules, unit, intersects(rivals, within(unit.cell, MAX_RANGE)))
        if errand != Action.WAIT:
            return errand
    if intersects(rivals, within(home, MAX_RANGE + 1)):
        return push(game, rules, unit, rivals, NO_CELLS)
    ours = avatars(game) & team_cells(game, unit.team)
    lead = count(ours) - count(avatars(game) - ours)
    if game.tick < _OPENING and home != NOWHERE and lead <= (0 if is_empty(rivals) else 1):
        if intersects(foes, within(home, 2) | reach(rules, unit)):
            return push(game, rules, unit, foes, NO_CELLS)
        return approach(game, unit, home, 1, NO_CELLS)
    if unit.health < _SPENT * full_health(rules, unit):
        creeps = friends(game, unit)[1] & cells_of(game, Kind.CREEP)
        retreat = withdraw(game, unit, tower_fire(game, rules, unit, creeps), home)
        if retreat != Action.WAIT:
            return retreat
    return Action.ATTACK_STRUCTURE if at_goal else push(game, rules, unit, NO_CELLS, NO_CELLS)


@kernel
def expert(game: Game, rules: RulesRecord, unit: Unit) -> Action:
    goal = goal_of(game, unit.team)
    has_home = intersects(structures(game), team_cells(game, unit.team))
    if game.is_lane_push or goal == Goal.DESTROY or (goal == Goal.OUTLAST and has_home):
        return _lane(game, rules, unit)
    if goal == Goal.RAZE:
        return _match(game, rules, unit)
    if goal == Goal.REACH and has_home:
        return _flee(game, rules, unit)
    if goal == Goal.LAST_HITS:
        return _farm(game, rules, unit)
    if goal == Goal.CLEAR:
        return _clear(game, rules, unit)
    if goal == Goal.LEVELS:
        return pursue(game, rules, unit, NO_CELLS)
    if goal_of(game, other_team(unit.team)) == Goal.REACH:
        return _cut_off(game, rules, unit)
    return _fight(game, rules, unit)

"""What scripts can do. A skill that has nothing to do answers `WAIT`."""

from moba_lanepush.engine.actions import (
    ally_to_heal,
    full_health,
    key_carriers,
    key_to_take,
    reach,
    target_of,
)
from moba_lanepush.engine.bitset import NO_CELLS, Cells, is_empty
from moba_lanepush.engine.cells import (
    NOWHERE,
    cell_at,
    distance,
    intersects,
    mirrored,
    nearest,
    only,
    pop,
    whole_map,
    within,
)
from moba_lanepush.engine.goals import HOME_RADIUS
from moba_lanepush.engine.records import RulesRecord
from moba_lanepush.engine.routes import approach, step_into
from moba_lanepush.engine.sight import (
    closest,
    enemy_structures,
    foes_seen,
    items_seen,
    open_structures,
    units_seen,
    view,
)
from moba_lanepush.engine.state import (
    NOBODY,
    Game,
    Unit,
    avatars,
    bench_of,
    cells_of,
    flip_of,
    goal_of,
    other_team,
    structures,
    team_cells,
    unit_at,
)
from moba_lanepush.engine.vocabulary import (
    MAP_COLUMNS,
    MAP_ROWS,
    MAX_AVATARS,
    MAX_LEVEL,
    MAX_RANGE,
    NEUTRAL,
    Action,
    Goal,
    Kind,
)
from moba_lanepush.jit import inlined, kernel

TEMPER = 2  # a marching unit turns on foes this near
_GUARD_RADIUS = 2
_DETOUR = 2  # how far the expert goes out of its way for adrenaline
_ESCORT_LEAD = 1  # how far the expert walks ahead of its creeps
_WARINESS = 3  # how far a retreating expert keeps from a stronger foe's range
_WOUNDED = 0.5
_TICKS_A_LEG = 7
_LEAST_OF_A_DOSE = 0.8


@kernel
def home_of(game: Game, unit: Unit) -> int:
    return closest(game, unit, structures(game) & team_cells(game, unit.team))


@inlined
def push(game: Game, rules: RulesRecord, unit: Unit, quarry: Cells, shunned: Cells) -> Action:
    """Hit what is in range, else chase the quarry, else march on the enemy or guard home."""
    if intersects(foes_seen(game, unit), reach(rules, unit)):
        return Action.ATTACK_UNIT
    goals = open_structures(game, unit)
    if intersects(goals, reach(rules, unit)):
        return Action.ATTACK_STRUCTURE
    target, radius = (
        closest(game, unit, goals if is_empty(quarry) else quarry),
        rules.range[unit.kind],
    )
    if target == NOWHERE:
        target, radius = home_of(game, unit), _GUARD_RADIUS
    return Action.WAIT if target == NOWHERE else approach(game, unit, target, radius, shunned)


@inlined
def leaves_key_to_learner(game: Game, unit: Unit) -> bool:
    if unit.seated:
        return False
    first_seat = bench_of(game, unit.team) * MAX_AVATARS
    for seat in range(first_seat, first_seat + MAX_AVATARS):
        if game.seats[seat] != NOBODY:
            teammate = game.units[game.seats[seat]]
            if teammate.seated and teammate.health > 0:
                return True
    return False


@kernel
def tower_fire(game: Game, rules: RulesRecord, unit: Unit, creeps: Cells) -> Cells:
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
def fetch(game: Game, unit: Unit, items: Cells, shunned: Cells) -> Action:
    if is_empty(items):
        return Action.WAIT
    return step_into(game, unit, items, closest(game, unit, items), shunned)


@kernel
def fetch_key(game: Game, unit: Unit, allies: Cells) -> Action:
    carriers = key_carriers(game, allies)
    if intersects(carriers, avatars(game)):
        return Action.WAIT
    if key_to_take(game, unit) != NOWHERE:
        return Action.USE
    if is_empty(carriers):
        return fetch(game, unit, items_seen(game, unit, Kind.KEY), NO_CELLS)
    return approach(game, unit, closest(game, unit, carriers), 1, NO_CELLS)


@kernel
def fetch_supplies(game: Game, rules: RulesRecord, unit: Unit, shunned: Cells) -> Action:
    """Fall back to medicine when wounded; pick up nearby adrenaline when no foe is in sight."""
    wanted = NO_CELLS
    if unit.health < _WOUNDED * full_health(rules, unit):
        wanted = items_seen(game, unit, Kind.MEDICINE)
    elif unit.level < MAX_LEVEL and is_empty(foes_seen(game, unit)):
        wanted = items_seen(game, unit, Kind.ADRENALINE) & within(unit.cell, _DETOUR)
    return fetch(game, unit, wanted, shunned)


@kernel
def rest(game: Game, rules: RulesRecord, unit: Unit) -> Action:
    """Heal if that is possible without taking a key."""
    heals = key_to_take(game, unit) == NOWHERE and ally_to_heal(game, rules, unit) != NOWHERE
    return Action.USE if heals else Action.WAIT


@kernel
def besiege(game: Game, rules: RulesRecord, unit: Unit, allies: Cells, shunned: Cells) -> Action:
    """Advance with the creeps, and let them draw the tower's fire."""
    goal = closest(game, unit, open_structures(game, unit))
    creeps = allies & cells_of(game, Kind.CREEP)
    foes = foes_seen(game, unit)
    if not is_empty(creeps):
        vanguard = nearest(creeps, goal, flip_of(game, unit))
        fire = tower_fire(game, rules, unit, creeps)
        # A creep close behind may need this cell to get past.
        leading = distance(unit.cell, vanguard) > _ESCORT_LEAD and (
            distance(unit.cell, goal) < distance(vanguard, goal)
        )
        if leading and intersects(fire, only(unit.cell)):
            return step_into(game, unit, whole_map() - fire, vanguard, shunned)
        if leading and not is_empty(fire) and not intersects(foes, within(unit.cell, MAX_RANGE)):
            return rest(game, rules, unit)
    if unit.has_key and intersects(only(goal), reach(rules, unit)):
        return Action.ATTACK_STRUCTURE
    return push(game, rules, unit, foes & within(unit.cell, TEMPER), shunned)


@kernel
def threat(game: Game, rules: RulesRecord, hunters: Cells, margin: int) -> tuple[Cells, int]:
    """Return the cells within `margin` of these units' range, and their total health."""
    cells, health = NO_CELLS, 0
    while not is_empty(hunters):
        cell, hunters = pop(hunters)
        hunter = unit_at(game, cell)
        cells = cells | within(cell, rules.range[hunter.kind] + margin)
        health += hunter.health
    return cells, health


@kernel
def hold(game: Game, rules: RulesRecord, unit: Unit, shunned: Cells) -> Action:
    """Fight under the structure's cover, but leave stronger avatars without a key to the tower."""
    home = home_of(game, unit)
    cover = within(home, rules.range[Kind.TOWER.value])
    foes = foes_seen(game, unit)
    hunters = foes & avatars(game)
    danger, their_health = threat(game, rules, hunters, _WARINESS)
    if their_health > unit.health and is_empty(key_carriers(game, hunters)):
        if intersects(danger, only(unit.cell)):
            hunted, _ = threat(game, rules, hunters, 0)
            if intersects(hunted, only(unit.cell)):
                hunted = NO_CELLS
            retreat = step_into(game, unit, whole_map() - danger, home, shunned | hunted)
            if retreat != Action.WAIT:
                return retreat
        return (
            Action.ATTACK_UNIT if intersects(foes, reach(rules, unit)) else rest(game, rules, unit)
        )
    if intersects(foes, cover | reach(rules, unit)):
        return push(game, rules, unit, foes & cover, shunned)
    homeward = approach(game, unit, home, 1, shunned)
    return rest(game, rules, unit) if homeward == Action.WAIT else homeward


@kernel
def patrol(game: Game, unit: Unit, shunned: Cells) -> Action:
    """Walk round the corners from which the whole map is seen, as the clock says."""
    corner = game.tick // _TICKS_A_LEG % 4
    cell = cell_at(3 if corner < 2 else 9, 3 if corner in (0, 3) else 11)
    return approach(game, unit, mirrored(cell) if flip_of(game, unit) else cell, 1, shunned)


@kernel
def objective(game: Game, rules: RulesRecord, unit: Unit) -> tuple[Cells, int]:
    """Return what the unit knows of its goal's whereabouts, and how near it must come."""
    goal, radius = goal_of(game, unit.team), rules.range[unit.kind]
    if goal == Goal.REACH:
        return structures(game) & team_cells(game, unit.team), HOME_RADIUS
    if goal == Goal.LEVELS:
        return items_seen(game, unit, Kind.ADRENALINE), 0
    if goal == Goal.CLEAR:
        return units_seen(game, unit) & team_cells(game, NEUTRAL), radius
    if goal == Goal.LAST_HITS:
        return foes_seen(game, unit) & cells_of(game, Kind.CREEP), radius
    return foes_seen(game, unit) & avatars(game), radius


@kernel
def pursue(game: Game, rules: RulesRecord, unit: Unit, shunned: Cells) -> Action:
    """Go to the nearest objective and hit it. With none in sight, look for one."""
    cells, radius = objective(game, rules, unit)
    if not is_empty(cells):
        step = approach(game, unit, closest(game, unit, cells), radius, shunned)
        return Action.ATTACK_UNIT if step == Action.WAIT else step
    return patrol(game, unit, shunned)


@kernel
def is_good_hit(game: Game, rules: RulesRecord, unit: Unit) -> bool:
    """Is there a foe to hit that will not die of this hit and the allied creeps' together?"""
    target = target_of(game, rules, unit, Action.ATTACK_UNIT.value)
    if target == NOWHERE:
        return False
    left = unit_at(game, target).health - rules.damage[unit.kind, unit.level]
    helpers = (
        cells_of(game, Kind.CREEP) & team_cells(game, unit.team) & within(target, 1) & view(unit)
    )
    return bool(left <= 0 or left > strength(game, rules, helpers)[0])


@kernel
def strength(game: Game, rules: RulesRecord, units: Cells) -> tuple[int, int]:
    """Return these units' total damage and health."""
    damage = health = 0
    while not is_empty(units):
        cell, units = pop(units)
        damage += rules.damage[unit_at(game, cell).kind, unit_at(game, cell).level]
        health += unit_at(game, cell).health
    return damage, health


@inlined
def friends(game: Game, unit: Unit) -> tuple[Cells, Cells]:
    """Return the team's other avatars in sight, and all its avatars and creeps in sight."""
    walkers = (units_seen(game, unit) & team_cells(game, unit.team)) - structures(game)
    return (walkers & avatars(game)) - only(unit.cell), walkers


@kernel
def medicine(game: Game, rules: RulesRecord, unit: Unit) -> tuple[Cells, Cells]:
    """Return the medicine in sight as wanted, or as shunned if it would be wasted."""
    doses, wound = items_seen(game, unit, Kind.MEDICINE), full_health(rules, unit) - unit.health
    return (
        (doses, NO_CELLS) if wound >= rules.medicine_heal * _LEAST_OF_A_DOSE else (NO_CELLS, doses)
    )


@kernel
def withdraw(game: Game, unit: Unit, danger: Cells, landmark: int) -> Action:
    """Step out of these cells, towards the landmark."""
    if not intersects(danger, only(unit.cell)):
        return Action.WAIT
    return step_into(game, unit, whole_map() - danger, landmark, NO_CELLS)


@kernel
def next_clash(game: Game, unit: Unit) -> int:
    """Return the middle of the lane that the enemy's newest wave takes, by the clock."""
    youngest, row = game.tick + 1, MAP_ROWS // 2
    for number in range(game.plan.spawner_count):
        spawner = game.plan.spawners[number]
        age = (game.tick - spawner.first) % spawner.every
        if spawner.team == other_team(unit.team) and game.tick >= spawner.first and age < youngest:
            youngest, row = age, (spawner.top + spawner.bottom) // 2
    return cell_at(row, MAP_COLUMNS // 2)

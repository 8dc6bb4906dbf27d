"""One tick of the game, phase by phase."""

from moba_lanepush.engine.actions import full_health, is_move, key_carriers, key_to_take, target_of
from moba_lanepush.engine.bots import scripted_action
from moba_lanepush.engine.cells import (
    NOWHERE,
    distance,
    intersects,
    is_empty,
    nearest,
    only,
    whole_map,
    within,
)
from moba_lanepush.engine.records import RulesRecord
from moba_lanepush.engine.rng import draw_between, draw_fraction
from moba_lanepush.engine.state import (
    Game,
    Unit,
    avatars,
    cells_of,
    is_avatar,
    is_structure,
    lift,
    occupied,
    put,
    set_ground,
    team_cells,
    unit_at,
    walls,
)
from moba_lanepush.engine.vocabulary import MAX_LEVEL, NEUTRAL, Action, Kind, Outcome
from moba_lanepush.jit import inlined, kernel


@kernel
def tick(game: Game, rules: RulesRecord) -> None:
    """Advance the game. Seated avatars must already hold their action."""
    _choose(game, rules)
    _strike(game, rules)
    turns = _draw_turn_order(game)
    _use(game, rules, turns)
    _land(game, rules)
    _move(game, rules, turns)
    _judge(game)
    game.tick += 1


@kernel
def _choose(game: Game, rules: RulesRecord) -> None:
    draw_fraction(game)  # scripts only peek at the stream, so each tick must move it on
    for index in range(game.unit_count):
        unit = game.units[index]
        unit.change, unit.target = 0, NOWHERE
        if unit.health > 0:
            if not unit.seated:
                unit.action = scripted_action(game, rules, unit)
            unit.target = target_of(game, rules, unit, unit.action)
        if unit.target == NOWHERE:
            unit.action = Action.WAIT


@inlined
def _key_multiplier(game: Game, rules: RulesRecord, unit: Unit) -> float:
    holders = key_carriers(game, avatars(game) & team_cells(game, unit.team))
    if is_empty(holders):
        return float(rules.keyless_multiplier)
    return (
        float(rules.key_multiplier)
        if intersects(holders, within(unit.cell, rules.key_radius))
        else 1.0
    )


@inlined
def _strike(game: Game, rules: RulesRecord) -> None:
    for index in range(game.unit_count):
        unit = game.units[index]
        damage = rules.damage[unit.kind, unit.level]
        if unit.action == Action.ATTACK_STRUCTURE:
            # The small addition keeps a product such as 100 * 0.29 from rounding down twice.
            unit_at(game, unit.target).change -= int(
                damage * _key_multiplier(game, rules, unit) + 1e-9
            )
        elif unit.action == Action.ATTACK_UNIT:
            victim = unit_at(game, unit.target)
            victim.change -= damage
            in_range = distance(victim.cell, unit.cell) <= rules.range[victim.kind]
            if victim.team == NEUTRAL and in_range:
                unit.change -= rules.damage[victim.kind, victim.level]
        elif is_move(unit.action) and game.ground[unit.target] == Kind.BREAKABLE_WALL:
            game.wall_health[unit.target] = max(game.wall_health[unit.target] - damage, 0)


@inlined
def _draw_turn_order(game: Game) -> int:
    """Shuffle the units that may compete for a cell or a key; return how many there are."""
    turns = 0
    for index in range(game.unit_count):
        action = game.units[index].action
        if is_move(action) or action == Action.USE:
            place = draw_between(game, 0, turns)
            game.turn_order[turns] = game.turn_order[place]
            game.turn_order[place] = index
            turns += 1
    return turns


@inlined
def _use(game: Game, rules: RulesRecord, turns: int) -> None:
    # Settled first, so that an avatar beaten to a key does not heal the creep instead.
    for turn in range(turns):
        unit = game.units[game.turn_order[turn]]
        if unit.action == Action.USE and key_to_take(game, unit) == NOWHERE:
            unit_at(game, unit.target).change += rules.heal[unit.level]
    for turn in range(turns):
        unit = game.units[game.turn_order[turn]]
        if unit.action == Action.USE and key_to_take(game, unit) == unit.target:
            unit_at(game, unit.target).has_key, unit.has_key = False, True


@inlined
def _land(game: Game, rules: RulesRecord) -> None:
    for index in range(game.unit_count):
        unit = game.units[index]
        if unit.change != 0:
            unit.health = max(min(unit.health + unit.change, full_health(rules, unit)), 0)
            if unit.health == 0:
                lift(game, unit)
    for index in range(game.unit_count):
        unit = game.units[index]
        if unit.has_key and unit.health == 0:
            _drop_key(game, unit)


@kernel
def _drop_key(game: Game, unit: Unit) -> None:
    spots = cells_of(game, Kind.VOID) - occupied(game)
    if is_empty(spots):  # only on a crowded board: a key matters more than a bush or an item
        spots = whole_map() - walls(game) - cells_of(game, Kind.KEY)
    if not is_empty(spots):
        set_ground(game, nearest(spots, unit.cell), Kind.KEY.value)
    unit.has_key = False


@inlined
def _move(game: Game, rules: RulesRecord, turns: int) -> None:
    blocked = walls(game)  # a wall that falls in this tick still stops this tick's moves
    for turn in range(turns):
        index = game.turn_order[turn]
        unit = game.units[index]
        if not is_move(unit.action):
            continue
        if intersects(only(unit.target), blocked):
            if game.wall_health[unit.target] == 0:
                set_ground(game, unit.target, Kind.VOID.value)
        elif unit.health > 0 and not intersects(only(unit.target), occupied(game)):
            lift(game, unit)
            put(game, index, unit.target)
            if is_avatar(unit.kind):
                _collect(game, rules, unit)


@inlined
def _collect(game: Game, rules: RulesRecord, unit: Unit) -> None:
    item = game.ground[unit.cell]
    if item == Kind.MEDICINE:
        unit.health = min(unit.health + rules.medicine_heal, full_health(rules, unit))
    elif item == Kind.ADRENALINE:
        wound = full_health(rules, unit) - unit.health
        unit.level = min(unit.level + rules.adrenaline_levels, MAX_LEVEL)
        unit.health = full_health(rules, unit) - wound
    elif item == Kind.KEY and not unit.has_key:
        unit.has_key = True
    else:
        return
    set_ground(game, unit.cell, Kind.VOID.value)


@inlined
def _judge(game: Game) -> None:
    if not intersects(avatars(game), team_cells(game, game.attacking_team)):
        game.outcome = Outcome.ATTACKERS_DEAD
    for index in range(game.unit_count):
        unit = game.units[index]
        if is_structure(unit.kind) and unit.health == 0 and unit.team != game.attacking_team:
            game.outcome = Outcome.STRUCTURE_FELL

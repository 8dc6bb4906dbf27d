"""One tick of the game, phase by phase."""

from moba_lanepush.engine.actions import (
    as_seen,
    full_health,
    gain_levels,
    is_move,
    key_carriers,
    key_to_take,
    retaliation,
    target_of,
)
from moba_lanepush.engine.bitset import is_empty
from moba_lanepush.engine.bots import scripted_action
from moba_lanepush.engine.cells import CELL_COUNT, NOWHERE, intersects, only, whole_map, within
from moba_lanepush.engine.events import DROPPED_KEY, note_events
from moba_lanepush.engine.goals import judge, judge_lane_push
from moba_lanepush.engine.mechanics import grant_levels, respawn, spawn, wear_down
from moba_lanepush.engine.records import RulesRecord, Setup
from moba_lanepush.engine.rng import draw_between, draw_fraction, peek_fraction
from moba_lanepush.engine.sight import closest, open_structures
from moba_lanepush.engine.state import (
    NOBODY,
    SEAT_COUNT,
    Game,
    Unit,
    avatars,
    cells_of,
    is_avatar,
    lift,
    occupied,
    put,
    respawns,
    set_ground,
    team_cells,
    unit_at,
    walls,
)
from moba_lanepush.engine.vocabulary import Action, Kind
from moba_lanepush.jit import inlined, kernel


@inlined
def tick(game: Game, setup: Setup) -> None:
    """Advance the game. Seated avatars must already hold their action, as their frame has it."""
    rules = setup.rules
    turns, blows = _choose(game, rules)
    _strike(game, rules, blows)
    if game.is_extended and game.plan.overtime_damage and game.tick >= game.plan.overtime:
        wear_down(game)
    if _shuffle_turns(game, rules, turns):
        _use(game, rules, turns)
    anyone_fell = _land(game, rules)
    if anyone_fell:
        _bury(game)
    _move(game, rules, turns)
    game.tick += 1
    if game.is_extended:
        _follow_plan(game, setup)
    if not game.is_lane_push:
        judge(game)
    elif anyone_fell:
        judge_lane_push(game)


@kernel
def _follow_plan(game: Game, setup: Setup) -> None:
    for seat in range(SEAT_COUNT):
        game.earned[seat] = 0
    note_events(game, setup, None, 0)
    if game.plan.last_hits_a_level or game.plan.levels_a_kill:
        grant_levels(game, setup.rules)
    if respawns(game):
        respawn(game, setup.rules)
    spawn(game, setup.rules)


@inlined
def _choose(game: Game, rules: RulesRecord) -> tuple[int, int]:
    """Queue up who moves or uses, and who attacks; return how many of each there are.

    The later steps then need no branch for each unit, which the processor would guess wrong.
    """
    draw_fraction(game)  # scripts only peek at the stream, so each tick must move it on
    turns = blows = 0
    for index in range(game.unit_count):
        unit = game.units[index]
        unit.change, unit.amount, unit.item, unit.target = 0, 0, 0, NOWHERE
        if unit.health > 0:
            if unit.seated:
                unit.action = as_seen(game, unit, unit.action)
            else:
                unit.action = scripted_action(game, rules, unit)
            unit.target = target_of(game, rules, unit, unit.action)
        if unit.target == NOWHERE:
            unit.action = Action.WAIT
        game.queues[turns].turn = game.queues[blows].blow = index
        attacks = (unit.action == Action.ATTACK_UNIT) | (unit.action == Action.ATTACK_STRUCTURE)
        turns, blows = turns + (unit.action != Action.WAIT) - attacks, blows + attacks
    return turns, blows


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
def _hit(game: Game, unit: Unit, damage: int) -> None:
    unit.victim = game.occupant[unit.target]
    victim = game.units[unit.victim]
    unit.amount, unit.lethal = min(damage, victim.health), damage >= victim.health
    victim.change -= damage


@inlined
def _strike(game: Game, rules: RulesRecord, blows: int) -> None:
    for blow in range(blows):
        unit = game.units[game.queues[blow].blow]
        damage = rules.damage[unit.kind, unit.level]
        if unit.action == Action.ATTACK_STRUCTURE:
            # The small addition keeps a product such as 100 * 0.29 from rounding down twice.
            keyed = int(damage * _key_multiplier(game, rules, unit) + 1e-9)
            _hit(game, unit, keyed * intersects(only(unit.target), open_structures(game, unit)))
        else:
            _hit(game, unit, damage)
            unit.change -= retaliation(rules, unit, game.units[unit.victim])


@inlined
def _shuffle_turns(game: Game, rules: RulesRecord, turns: int) -> bool:
    """Order those who may compete for a cell or a key, and hit walls; return whether any uses."""
    anyone_uses = False
    for turn in range(turns):
        index, place = game.queues[turn].turn, draw_between(game, 0, turn)
        game.queues[turn].turn = game.queues[place].turn
        game.queues[place].turn = index
        unit = game.units[index]
        anyone_uses |= unit.action == Action.USE
        if game.ground[unit.target] == Kind.BREAKABLE_WALL:
            damage = rules.damage[unit.kind, unit.level]
            game.wall_health[unit.target] = max(game.wall_health[unit.target] - damage, 0)
    return anyone_uses


@inlined
def _use(game: Game, rules: RulesRecord, turns: int) -> None:
    # Settled first, so that an avatar beaten to a key does not heal the creep instead.
    for turn in range(turns):
        unit = game.units[game.queues[turn].turn]
        if unit.action == Action.USE and key_to_take(game, unit) == NOWHERE:
            ally, unit.victim = unit_at(game, unit.target), game.occupant[unit.target]
            unit.amount = min(rules.heal[unit.level], full_health(rules, ally) - ally.health)
            ally.change += rules.heal[unit.level]
    for turn in range(turns):
        unit = game.units[game.queues[turn].turn]
        if unit.action == Action.USE and key_to_take(game, unit) == unit.target:
            unit_at(game, unit.target).has_key, unit.has_key = False, True
            unit.victim, unit.item = game.occupant[unit.target], Kind.KEY.value


@inlined
def _land(game: Game, rules: RulesRecord) -> bool:
    """Apply damage and healing; return whether anyone fell."""
    anyone_fell = False
    for index in range(game.unit_count):
        unit = game.units[index]
        unit.health = max(min(unit.health + unit.change, full_health(rules, unit)), 0)
        anyone_fell |= (unit.health == 0) & (unit.change != 0)
    return anyone_fell


@kernel
def _bury(game: Game) -> None:
    for index in range(game.unit_count):
        if game.units[index].health == 0 and game.units[index].change != 0:
            lift(game, game.units[index])
    # The first to drop a key gets a cell that both are nearest, and that must favour no side.
    backwards = game.mirrored_team != NOBODY and peek_fraction(game, CELL_COUNT) < 0.5
    for index in range(1 * game.unit_count):  # signed, to count down with
        unit = game.units[game.unit_count - 1 - index if backwards else index]
        if unit.has_key and unit.health == 0:
            _drop_key(game, unit)


@kernel
def _drop_key(game: Game, unit: Unit) -> None:
    spots = cells_of(game, Kind.VOID) - occupied(game)
    if is_empty(spots):  # only on a crowded board: a key matters more than a bush or an item
        spots = whole_map() - walls(game) - cells_of(game, Kind.KEY)
    if not is_empty(spots):
        set_ground(game, closest(game, unit, spots), Kind.KEY.value)
    unit.has_key, unit.item = False, DROPPED_KEY


@inlined
def _move(game: Game, rules: RulesRecord, turns: int) -> None:
    blocked = walls(game)  # a wall that falls in this tick still stops this tick's moves
    for turn in range(turns):
        index = game.queues[turn].turn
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
    item, level = game.ground[unit.cell], unit.level
    if item == Kind.MEDICINE:
        unit.amount = min(rules.medicine_heal, full_health(rules, unit) - unit.health)
        unit.health += unit.amount
    elif item == Kind.ADRENALINE:
        gain_levels(rules, unit, rules.adrenaline_levels)
        unit.amount = unit.level - level
    elif item == Kind.KEY and not unit.has_key:
        unit.has_key = True
    else:
        return
    unit.item = item
    set_ground(game, unit.cell, Kind.VOID.value)

"""What a scenario may add to a tick: overtime, levels from kills, respawning, and spawners."""

from typing import Any

from moba_lanepush.engine.actions import full_health, gain_levels, key_carriers
from moba_lanepush.engine.bitset import Cells, is_empty
from moba_lanepush.engine.cells import count, intersects, nearest, nth, only, rectangle, whole_map
from moba_lanepush.engine.events import is_last_hit
from moba_lanepush.engine.records import RulesRecord
from moba_lanepush.engine.rng import draw_between
from moba_lanepush.engine.state import (
    MAX_UNITS,
    NOBODY,
    SEAT_COUNT,
    Game,
    cells_of,
    exposed_structures,
    flip_of,
    is_avatar,
    is_structure,
    new_unit,
    occupied,
    put,
    set_ground,
    team_cells,
    walls,
)
from moba_lanepush.engine.vocabulary import MAX_AVATARS, MAX_LEVEL, Action, Kind, Term
from moba_lanepush.jit import inlined, kernel

_MOST_LOOSE_KEYS = 2  # or dropped ones would litter the lane


@kernel
def wear_down(game: Game) -> None:
    """In overtime, hurt every structure that can be hurt."""
    for index in range(game.unit_count):
        unit = game.units[index]
        if is_structure(unit.kind) and unit.health > 0:
            exposed = intersects(only(unit.cell), exposed_structures(game, unit.team))
            unit.change -= game.plan.overtime_damage * exposed


@kernel
def grant_levels(game: Game, rules: RulesRecord) -> None:
    for seat in range(SEAT_COUNT):
        if game.seats[seat] == NOBODY:
            continue
        unit, every = game.units[game.seats[seat]], game.plan.last_hits_a_level
        victim = game.units[unit.victim]
        if is_last_hit(game, unit) and every:
            gain_levels(rules, unit, 1 * (game.totals[seat, Term.LAST_HIT.value] % every == 0))
        elif unit.action == Action.ATTACK_UNIT and is_avatar(victim.kind) and victim.health == 0:
            gain_levels(rules, unit, game.plan.levels_a_kill)


@kernel
def respawn(game: Game, rules: RulesRecord) -> None:
    """Bring back the avatars whose wait is over, and set the wait of those who just fell."""
    plan = game.plan
    offset = MAX_AVATARS * draw_between(game, 0, 1)  # the first side gets a cell that both want
    for turn in range(SEAT_COUNT):
        seat = (turn + offset) % SEAT_COUNT
        if game.seats[seat] == NOBODY or game.units[game.seats[seat]].health > 0:
            continue
        unit, free = game.units[game.seats[seat]], whole_map() - walls(game) - occupied(game)
        if unit.change < 0:
            later = (plan.last_respawn - plan.first_respawn) * game.tick // max(game.tick_limit, 1)
            game.respawn_at[seat] = game.tick + plan.first_respawn + later
        elif game.tick >= game.respawn_at[seat] and not is_empty(free):
            unit.health = full_health(rules, unit)
            put(game, game.seats[seat], nearest(free, game.homes[seat], flip_of(game, unit)))


@inlined
def _free_slot(game: Game) -> int:
    """Return the slot of a creep that died before this tick, else a new one, else `NOBODY`."""
    for index in range(1 * game.unit_count):  # signed, as `NOBODY` is
        unit = game.units[index]
        if unit.kind == Kind.CREEP and unit.health == 0 and unit.change == 0:
            return index
    if game.unit_count == MAX_UNITS:
        return NOBODY
    game.unit_count += 1
    return int(game.unit_count - 1)


@kernel
def _spawn_creeps(game: Game, rules: RulesRecord, number: int, region: Cells) -> None:
    spawner, standing = game.plan.spawners[number], 0
    for index in range(game.unit_count):
        standing += game.units[index].spawner == number and game.units[index].health > 0
    keyless = is_empty(key_carriers(game, team_cells(game, spawner.team)))
    keys = spawner.keys * (keyless and count(cells_of(game, Kind.KEY)) < _MOST_LOOSE_KEYS)
    growth = int(spawner.growth * ((game.tick - spawner.first) // spawner.every))
    for rank in range(min(spawner.count, spawner.most - standing)):
        free = region - walls(game) - occupied(game)
        index = NOBODY if is_empty(free) else _free_slot(game)
        if index == NOBODY:
            return
        level = min(draw_between(game, spawner.lowest, spawner.highest) + growth, MAX_LEVEL)
        unit = new_unit(game, index, Kind.CREEP.value, spawner.team, level)
        unit.health = max(round(spawner.health * full_health(rules, unit)), 1)
        unit.has_key, unit.spawner = rank < keys, number
        put(game, index, _draw_cell(game, free))


@inlined
def _draw_cell(game: Game, cells: Cells) -> int:
    return nth(cells, draw_between(game, 0, count(cells) - 1))


@kernel
def _spawn_items(game: Game, spawner: Any, region: Cells) -> None:
    kind = Kind.MEDICINE if spawner.kind == Kind.MEDICINE else Kind.ADRENALINE
    for _ in range(min(spawner.count, spawner.most - count(cells_of(game, kind) & region))):
        free = (region & cells_of(game, Kind.VOID)) - occupied(game)
        if not is_empty(free):
            set_ground(game, _draw_cell(game, free), spawner.kind)


@kernel
def spawn(game: Game, rules: RulesRecord) -> None:
    for number in range(game.plan.spawner_count):
        spawner = game.plan.spawners[number]
        if game.tick >= spawner.first and (game.tick - spawner.first) % spawner.every == 0:
            region = rectangle(spawner.top, spawner.bottom, spawner.left, spawner.right)
            if spawner.kind == Kind.CREEP:
                _spawn_creeps(game, rules, number, region)
            else:
                _spawn_items(game, spawner, region)

"""An avatar's reward: the weighted sum of its result, its events and its change in `progress`.

Progress is bounded, and its changes telescope, so nothing can be farmed. A win sets it to its
maximum, so every win earns at least 1 more than anything else could from the same start.
Towards most goals it is the most that the avatar has yet achieved by itself: waiting then earns
nothing, and a failed attempt loses nothing.
"""

from moba_lanepush.engine.actions import full_health, key_carriers
from moba_lanepush.engine.bitset import Cells, is_empty
from moba_lanepush.engine.cells import column_of, intersects, pop, row_of
from moba_lanepush.engine.goals import HOME_RADIUS, has_won
from moba_lanepush.engine.records import RulesRecord, Setup
from moba_lanepush.engine.sight import closest
from moba_lanepush.engine.state import (
    Game,
    Unit,
    avatars,
    cells_of,
    goal_of,
    is_avatar,
    is_structure,
    other_team,
    structures,
    team_cells,
    unit_at,
)
from moba_lanepush.engine.vocabulary import MAP_COLUMNS, MAP_ROWS, NEUTRAL, Goal, Kind, Term
from moba_lanepush.jit import inlined, kernel

_FETCH, _KEY, _ADVANCE, _SIEGE = 1.0, 0.5, 1.5, 2.0  # the attackers' terms
_ATTRITION, _UPKEEP = 1.0, 0.5  # the defenders'
MAX_PROGRESS = _FETCH + _KEY + _ADVANCE + _SIEGE
_FULL = 3.0  # the maximum towards other goals
_CLOSING_IN = 0.5  # of that, for coming near the avatars to kill
_EACH_POINT, _EACH_LEVEL_AHEAD = 0.25, 0.05
_HALF_FENDED_OFF = 4000  # points of damage dealt


@inlined
def _wounds(rules: RulesRecord, unit: Unit) -> float:
    return float(1 - unit.health / full_health(rules, unit))


@kernel
def _attackers_wounds(game: Game, rules: RulesRecord) -> float:
    wounds, count = 0.0, 0
    for index in range(game.unit_count):
        unit = game.units[index]
        if is_avatar(unit.kind) and unit.team == game.attacking_team:
            wounds, count = wounds + _wounds(rules, unit), count + 1
    return wounds / count


@inlined
def _nearness(game: Game, unit: Unit, cells: Cells, near_enough: int, far: int) -> float:
    if is_empty(cells):
        return 0.0
    cell = closest(game, unit, cells)
    rows, columns = row_of(cell) - row_of(unit.cell), column_of(cell) - column_of(unit.cell)
    steps = max(abs(rows) - near_enough, 0) + max(abs(columns) - near_enough, 0)
    return max(1 - steps / far, 0.0)


@inlined
def _errand(game: Game, rules: RulesRecord, unit: Unit, goals: Cells) -> float:
    """First reach a key, then take it, then bring it into range of a structure."""
    carriers = key_carriers(game, team_cells(game, unit.team))
    if intersects(carriers, avatars(game)):
        return (
            _FETCH
            + _KEY
            + _ADVANCE * _nearness(game, unit, goals, rules.range[unit.kind], MAP_COLUMNS)
        )
    return _FETCH * _nearness(game, unit, carriers | cells_of(game, Kind.KEY), 1, MAP_COLUMNS)


@inlined
def _lane_progress(game: Game, rules: RulesRecord, unit: Unit, pushes: bool) -> float:
    besieged = other_team(unit.team) if pushes else unit.team
    goals = structures(game) & team_cells(game, besieged)
    siege, rest = (1.0 if has_won(game, other_team(besieged)) else 0.0), goals
    while not is_empty(rest):
        cell, rest = pop(rest)
        siege = max(siege, _wounds(rules, unit_at(game, cell)))
    if not pushes:
        return _ATTRITION * _attackers_wounds(game, rules) + _UPKEEP * (1 - siege)
    return _SIEGE * siege + _errand(game, rules, unit, goals)


@kernel
def _lead(game: Game, rules: RulesRecord, team: int) -> float:
    """Return how far a team is ahead in structures and levels; the other's lead is the opposite."""
    lead = 0.0
    for index in range(game.unit_count):
        unit = game.units[index]
        sign = 1 if unit.team == team else -1
        if is_structure(unit.kind):
            lead -= sign * _wounds(rules, unit)
        elif is_avatar(unit.kind):
            lead += sign * _EACH_LEVEL_AHEAD * unit.level
    return min(max(lead, -_FULL), _FULL)


@kernel
def _share_done(game: Game, dealt: int, left: Cells) -> float:
    """Return the damage dealt, as a share of that and these units' health."""
    whole = dealt
    while not is_empty(left):
        cell, left = pop(left)
        whole += unit_at(game, cell).health
    return dealt / max(whole, 1)


@kernel
def _achieved(game: Game, rules: RulesRecord, unit: Unit, goal: int) -> float:
    totals, across = game.totals[unit.seat], MAP_ROWS + MAP_COLUMNS
    on_avatars, on_creeps = totals[Term.DAMAGE.value], totals[Term.CREEP_DAMAGE.value]
    if goal == Goal.KILL:
        prey = avatars(game) & team_cells(game, other_team(unit.team))
        nearness = _nearness(game, unit, prey, rules.range[unit.kind], MAP_COLUMNS)
        return _CLOSING_IN * nearness + (_FULL - _CLOSING_IN) * _share_done(game, on_avatars, prey)
    if goal == Goal.REACH:
        home = structures(game) & team_cells(game, unit.team)
        return _FULL * _nearness(game, unit, home, HOME_RADIUS, across)
    if goal == Goal.CLEAR:
        return _FULL * _share_done(game, on_creeps, team_cells(game, NEUTRAL))
    if goal == Goal.OUTLAST:
        return float(_FULL * (on_avatars + on_creeps) / (on_avatars + on_creeps + _HALF_FENDED_OFF))
    if goal == Goal.LAST_HITS:
        return float(min(_EACH_POINT * totals[Term.LAST_HIT.value], _FULL))
    if goal == Goal.LEVELS:
        return float(min(_EACH_POINT * totals[Term.ADRENALINE.value], _FULL))
    return 0.0


@inlined
def progress(game: Game, rules: RulesRecord, unit: Unit) -> float:
    """Return how near this avatar is to its side's goal."""
    goal, won = goal_of(game, unit.team), has_won(game, unit.team)
    if goal == Goal.DESTROY or game.is_lane_push:
        most = MAX_PROGRESS if goal == Goal.DESTROY else _ATTRITION + _UPKEEP
        return most if won else _lane_progress(game, rules, unit, goal == Goal.DESTROY)
    if won:
        return _FULL
    if goal == Goal.RAZE:
        return -_FULL if has_won(game, other_team(unit.team)) else _lead(game, rules, unit.team)
    return max(_achieved(game, rules, unit, goal), float(game.progress[unit.seat]))


@inlined
def collect_reward(game: Game, setup: Setup, unit: Unit, is_out: bool) -> float:
    """Return an avatar's reward for the tick just played. If it `is_out`, it has lost."""
    weights, before = setup.weights[game.reward], float(game.progress[unit.seat])
    game.progress[unit.seat] = progress(game, setup.rules, unit)
    reward = weights[Term.TICK.value] + (game.earned[unit.seat] if setup.counts else 0.0)
    if has_won(game, unit.team):
        reward += weights[Term.WIN.value]
    elif is_out or has_won(game, other_team(unit.team)):
        reward += weights[Term.LOSS.value]
    return float(reward + weights[Term.PROGRESS.value] * (game.progress[unit.seat] - before))

"""An avatar's reward.

The shaped reward is the sparse one plus the change in `progress`, a bounded function of the
state. Changes telescope, so nothing can be farmed; and a win sets progress to its maximum,
so every win earns at least 1 more than anything else could from the same start.
The bold reward is the shaped one without the penalty for a loss.
"""

from moba_lanepush.engine.actions import full_health, key_carriers
from moba_lanepush.engine.cells import Cells, column_of, intersects, is_empty, nearest, pop, row_of
from moba_lanepush.engine.records import RulesRecord, Setup
from moba_lanepush.engine.state import (
    Game,
    Unit,
    avatars,
    cells_of,
    is_avatar,
    other_team,
    structures,
    team_cells,
    unit_at,
)
from moba_lanepush.engine.vocabulary import MAP_COLUMNS, Kind, Outcome, Reward
from moba_lanepush.jit import inlined, kernel

_FETCH, _KEY, _ADVANCE, _SIEGE = 1.0, 0.5, 1.5, 2.0  # the attackers' terms
_ATTRITION, _UPKEEP = 1.0, 0.5  # the defenders'
MAX_PROGRESS = _FETCH + _KEY + _ADVANCE + _SIEGE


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
def _nearness(unit: Unit, cells: Cells, near_enough: int) -> float:
    if is_empty(cells):
        return 0.0
    cell = nearest(cells, unit.cell)
    rows, columns = row_of(cell) - row_of(unit.cell), column_of(cell) - column_of(unit.cell)
    steps = max(abs(rows) - near_enough, 0) + max(abs(columns) - near_enough, 0)
    return max(1 - steps / MAP_COLUMNS, 0.0)


@kernel
def _errand(game: Game, rules: RulesRecord, unit: Unit, goals: Cells) -> float:
    """First reach a key, then take it, then bring it into range of a structure."""
    carriers = key_carriers(game, team_cells(game, unit.team))
    if intersects(carriers, avatars(game)):
        return _FETCH + _KEY + _ADVANCE * _nearness(unit, goals, rules.range[unit.kind])
    return _FETCH * _nearness(unit, carriers | cells_of(game, Kind.KEY), 1)


@kernel
def progress(game: Game, rules: RulesRecord, unit: Unit) -> float:
    """Return how near this avatar's side is to winning, from 0 to `MAX_PROGRESS`."""
    goals = structures(game) & team_cells(game, other_team(game.attacking_team))
    siege, rest = (1.0 if game.outcome == Outcome.STRUCTURE_FELL else 0.0), goals
    while not is_empty(rest):
        cell, rest = pop(rest)
        siege = max(siege, _wounds(rules, unit_at(game, cell)))
    if unit.team != game.attacking_team:
        return _ATTRITION * _attackers_wounds(game, rules) + _UPKEEP * (1 - siege)
    return _SIEGE * siege + _errand(game, rules, unit, goals)


@kernel
def collect_reward(game: Game, setup: Setup, unit: Unit, outcome: int) -> float:
    """Return an avatar's reward for the tick just played, which left it with this outcome."""
    scheme, attacking = setup.reward, unit.team == game.attacking_team
    won = outcome == (Outcome.STRUCTURE_FELL if attacking else Outcome.ATTACKERS_DEAD)
    result = 1.0 if won else 0.0 if outcome == Outcome.UNDECIDED or scheme == Reward.BOLD else -1.0
    before = float(unit.progress)
    most = MAX_PROGRESS if attacking else _ATTRITION + _UPKEEP
    unit.progress = most if won else progress(game, setup.rules, unit)
    return result + (0.0 if scheme == Reward.SPARSE else unit.progress - before)

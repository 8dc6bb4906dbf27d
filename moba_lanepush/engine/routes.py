"""How scripted units find their way."""

from moba_lanepush.engine.actions import step_of
from moba_lanepush.engine.bitset import Cells, is_empty
from moba_lanepush.engine.cells import (
    UNRANKED,
    column_of,
    flood,
    intersects,
    only,
    ranked,
    row_of,
    spread,
    whole_map,
    within,
)
from moba_lanepush.engine.sight import units_seen
from moba_lanepush.engine.state import Game, Unit, cells_of, flip_of, structures, team_cells, walls
from moba_lanepush.engine.vocabulary import ACTION_COUNT, NEUTRAL, Action, Kind
from moba_lanepush.jit import inlined

_ACTIONS = tuple(Action)


@inlined
def _straightest(game: Game, unit: Unit, steps: Cells, landmark: int) -> Action:
    """Of equally short first steps, take the one that ends nearest the landmark."""
    least, flip = UNRANKED, flip_of(game, unit)
    for move in range(Action.UP.value, Action.RIGHT.value + 1):  # no branch, as none is predictable
        cell = unit.cell + step_of(move)
        rows, columns = row_of(cell) - row_of(landmark), column_of(cell) - column_of(landmark)
        rank = ranked(rows * rows + columns * columns, cell, flip) * ACTION_COUNT + move
        least = min(least, rank if intersects(steps, only(cell)) else UNRANKED)
    return _ACTIONS[least % ACTION_COUNT]


@inlined
def _first_steps(unit: Unit, goal: Cells, passable: Cells) -> Cells:
    beside = (spread(only(unit.cell)) - only(unit.cell)) & passable
    return flood(goal & passable, passable, beside) & beside


@inlined
def step_into(game: Game, unit: Unit, goal: Cells, landmark: int, shunned: Cells) -> Action:
    """Start along a shortest way into `goal`, round walls, visible units and shunned cells.

    Where no such way exists, break through a wall or a neutral creep, or queue behind others.
    """
    others = units_seen(game, unit)
    allowed = whole_map() - structures(game) - shunned
    steps = _first_steps(unit, goal, allowed - walls(game) - others)
    if is_empty(steps):
        forced = _first_steps(unit, goal, allowed - cells_of(game, Kind.WALL))
        steps = forced - others
        if is_empty(steps):
            return (
                Action.ATTACK_UNIT if intersects(forced, team_cells(game, NEUTRAL)) else Action.WAIT
            )
    return _straightest(game, unit, steps, landmark)


@inlined
def approach(game: Game, unit: Unit, target: int, radius: int, shunned: Cells) -> Action:
    """Walk until the target is within `radius`, then wait."""
    goal = within(target, radius)
    if intersects(goal, only(unit.cell)):
        return Action.WAIT
    return step_into(game, unit, goal, target, shunned)

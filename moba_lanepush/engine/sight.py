"""What a unit can see. Frames, masks, targeting and bots all ask here."""

from moba_lanepush.engine.bitset import Cells
from moba_lanepush.engine.cells import nearest, view_from, within
from moba_lanepush.engine.state import (
    Game,
    Unit,
    cells_of,
    exposed_structures,
    flip_of,
    occupied,
    other_team,
    structures,
    team_cells,
)
from moba_lanepush.engine.vocabulary import Kind
from moba_lanepush.jit import inlined


@inlined
def view(unit: Unit) -> Cells:
    """Return the cells of the unit's frame."""
    return view_from(unit.cell)


@inlined
def units_seen(game: Game, unit: Unit) -> Cells:
    """Return where the units in its frame stand, less those that a bush hides from it."""
    in_view = occupied(game) & view(unit)
    if unit.kind == Kind.JUNGLE:
        return in_view
    in_cover = cells_of(game, Kind.BUSH) - team_cells(game, unit.team) - structures(game)
    return in_view - (in_cover - within(unit.cell, 1))


@inlined
def foes_seen(game: Game, unit: Unit) -> Cells:
    """Return where the other team's visible creeps and avatars stand."""
    return (units_seen(game, unit) & team_cells(game, other_team(unit.team))) - structures(game)


@inlined
def enemy_structures(game: Game, unit: Unit) -> Cells:
    return structures(game) & team_cells(game, other_team(unit.team))


@inlined
def items_seen(game: Game, unit: Unit, kind: Kind) -> Cells:
    return (cells_of(game, kind) & view(unit)) - units_seen(game, unit)


@inlined
def open_structures(game: Game, unit: Unit) -> Cells:
    return exposed_structures(game, other_team(unit.team))


@inlined
def closest(game: Game, unit: Unit, cells: Cells) -> int:
    """Return the cell nearest to the unit, or `NOWHERE`."""
    return nearest(cells, unit.cell, flip_of(game, unit))

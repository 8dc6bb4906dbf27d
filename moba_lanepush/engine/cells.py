"""Cells of the map, and sets of them as bits, so that sight and routes take few instructions.

A cell is the number `row * 16 + column`. The sixteenth column is never on the map, which
keeps a sideways step from wrapping into the next row.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from moba_lanepush.engine.bitset import (
    WORD_BITS,
    WORDS,
    Cells,
    first,
    in_every_word,
    is_empty,
    load,
    shifting,
    store,
    without_first,
)
from moba_lanepush.engine.vocabulary import CENTRE_COLUMN, CENTRE_ROW, MAP_COLUMNS, MAP_ROWS, Flags
from moba_lanepush.jit import inlined

# Shifts and masks stand for `//` and `%`, which compile to more for the sake of negative numbers.
_ROW_SHIFT = 4
ROW_STRIDE = 1 << _ROW_SHIFT
CELL_COUNT = MAP_ROWS * ROW_STRIDE
NOWHERE = -1
FLIP, UNRANKED, _CELL_BITS = ROW_STRIDE - 1, 1 << 40, 8
_UP, _DOWN = (shifting(sign * ROW_STRIDE, across_words=True) for sign in (-1, 1))
_LEFT, _RIGHT = (shifting(sign, across_words=False) for sign in (-1, 1))  # a word has four rows
_IN_EVERY_ROW = np.uint64(0x0001_0001_0001_0001)
_ROWS, _COLUMNS = np.divmod(np.arange(WORDS * WORD_BITS), ROW_STRIDE)
_ON_MAP = (_ROWS < MAP_ROWS) & (_COLUMNS < MAP_COLUMNS)


def _table(members: Flags) -> NDArray[np.uint64]:
    """Pack the last axis, a flag for each cell, into a set's words."""
    return np.packbits(members & _ON_MAP, axis=-1, bitorder="little").view("<u8")


def _windows(rows: int, columns: int) -> NDArray[np.uint64]:
    """Return each cell's surroundings. The last, which `NOWHERE` indexes, is empty."""
    near = (abs(_ROWS - _ROWS[:, None]) <= rows) & (abs(_COLUMNS - _COLUMNS[:, None]) <= columns)
    return _table(near & _ON_MAP[:, None])


_ROWS_BEFORE = _table(np.arange(MAP_ROWS + 1)[:, None] > _ROWS)
_WITHIN = np.array([_windows(radius, radius) for radius in range(MAP_COLUMNS)])
_VIEWS = _windows(CENTRE_ROW, CENTRE_COLUMN)


@inlined
def cell_at(row: int, column: int) -> int:
    return row * ROW_STRIDE + column


@inlined
def row_of(cell: int) -> int:
    return cell >> _ROW_SHIFT


@inlined
def column_of(cell: int) -> int:
    return cell & (ROW_STRIDE - 1)


@inlined
def distance(cell: int, other: int) -> int:
    """Return the Chebyshev distance."""
    return max(abs(row_of(cell) - row_of(other)), abs(column_of(cell) - column_of(other)))


@inlined
def toggle(words: Any, cell: int) -> None:
    """Add a cell to a stored set that lacks it, or remove it from one that has it."""
    store(words, load(words) ^ only(cell))


@inlined
def only(cell: int) -> Cells:
    return within(cell, 0)


@inlined
def intersects(cells: Cells, others: Cells) -> bool:
    return not is_empty(cells & others)


@inlined
def pop(cells: Cells) -> tuple[int, Cells]:
    """Split a set that is not empty into its first cell and the rest."""
    return first(cells), without_first(cells)


@inlined
def count(cells: Cells) -> int:
    total = 0
    while not is_empty(cells):
        total, cells = total + 1, without_first(cells)
    return total


@inlined
def nth(cells: Cells, number: int) -> int:
    """Return a set's cell by its number in reading order."""
    for _ in range(number):
        cells = without_first(cells)
    return first(cells)


@inlined
def ranked(score: int, cell: int, flip: int) -> int:
    """Return a rank; the lowest wins. Ties go by reading order, or with `FLIP` mirrored."""
    return (score << _CELL_BITS) | (cell ^ flip)


@inlined
def cell_of(rank: int, flip: int) -> int:
    return NOWHERE if rank == UNRANKED else (rank & ((1 << _CELL_BITS) - 1)) ^ flip


@inlined
def nearest(cells: Cells, origin: int, flip: int) -> int:
    """Return the cell nearest to `origin`, or `NOWHERE` for an empty set."""
    best = UNRANKED
    while not is_empty(cells):
        cell, cells = pop(cells)
        best = min(best, ranked(distance(cell, origin), cell, flip))
    return cell_of(best, flip)


@inlined
def mirrored(cell: int) -> int:
    """Return the cell as far from the right edge as this is from the left."""
    return cell_at(row_of(cell), MAP_COLUMNS - 1 - column_of(cell))


@inlined
def rectangle(top: int, bottom: int, left: int, right: int) -> Cells:
    """Return the cells within these bounds, all included and all on the map."""
    columns = np.uint64((2 << right) - (1 << left)) * _IN_EVERY_ROW
    rows = load(_ROWS_BEFORE[bottom + 1]) - load(_ROWS_BEFORE[top])
    return rows & in_every_word(columns)


@inlined
def whole_map() -> Cells:
    return rectangle(0, MAP_ROWS - 1, 0, MAP_COLUMNS - 1)


@inlined
def view_from(centre: int) -> Cells:
    """Return the cells of the map that a frame with this centre shows."""
    return load(_VIEWS[np.uint8(centre)])


@inlined
def within(centre: int, radius: int) -> Cells:
    return load(_WITHIN[np.uint8(radius), np.uint8(centre)])


@inlined
def spread(cells: Cells) -> Cells:
    """Add every cell one step away. The result may leave the map: intersect it."""
    return cells | _LEFT(cells) | _RIGHT(cells) | _UP(cells) | _DOWN(cells)


@inlined
def flood(start: Cells, passable: Cells, stop: Cells) -> Cells:
    """Spread over passable cells, a step at a time, until `stop` is met or none is left."""
    reached = start
    while not intersects(reached, stop):
        frontier = (spread(reached) & passable) - reached
        if is_empty(frontier):
            break
        reached = reached | frontier
    return reached

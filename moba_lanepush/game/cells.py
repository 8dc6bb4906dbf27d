"""Cells of the map, and sets of them as bits, so that sight and routes take few instructions.

A cell is the number `row * 16 + column`. The sixteenth column is never on the map, which
keeps a sideways step from wrapping into the next row.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import overload

from moba_lanepush.game.jit import INNER_OPTIONS, kernel
from moba_lanepush.game.vocabulary import MAP_COLUMNS, MAP_ROWS

ROW_STRIDE = 16
CELL_COUNT = MAP_ROWS * ROW_STRIDE
NOWHERE = -1
WORDS = 4
_WORD_BITS = 64
_ZERO, _ONE = np.uint64(0), np.uint64(1)
_ROW_BITS, _THREE_ROWS_BITS = np.uint64(ROW_STRIDE), np.uint64(3 * ROW_STRIDE)
_IN_EVERY_ROW = np.uint64(0x0001_0001_0001_0001)
_ROWS_BEFORE = np.array(
    [
        np.frombuffer(((1 << row * ROW_STRIDE) - 1).to_bytes(8 * WORDS, "little"), "<u8")
        for row in range(MAP_ROWS + 1)
    ],
    np.uint64,
)


class Cells(NamedTuple):
    """A set of cells, four map rows to a word. `&`, `|` and `-` act as they do on sets."""

    a: np.uint64
    b: np.uint64
    c: np.uint64
    d: np.uint64

    def __and__(self, other: "Cells") -> "Cells":
        return Cells(self.a & other.a, self.b & other.b, self.c & other.c, self.d & other.d)

    def __or__(self, other: "Cells") -> "Cells":
        return Cells(self.a | other.a, self.b | other.b, self.c | other.c, self.d | other.d)

    def __sub__(self, other: "Cells") -> "Cells":
        return Cells(self.a & ~other.a, self.b & ~other.b, self.c & ~other.c, self.d & ~other.d)


def _compile_operator(symbol: Callable[..., Any], method: Callable[..., Cells]) -> None:
    def choose(self: Any, other: Any) -> Callable[..., Cells] | None:
        is_cells = getattr(self, "instance_class", None) is Cells
        return method if is_cells else None

    overload(symbol, jit_options=INNER_OPTIONS, strict=False)(choose)


_compile_operator(operator.and_, Cells.__and__)
_compile_operator(operator.or_, Cells.__or__)
_compile_operator(operator.sub, Cells.__sub__)

NO_CELLS = Cells(_ZERO, _ZERO, _ZERO, _ZERO)


@kernel
def cell_at(row: int, column: int) -> int:
    return row * ROW_STRIDE + column


@kernel
def row_of(cell: int) -> int:
    return cell // ROW_STRIDE


@kernel
def column_of(cell: int) -> int:
    return cell % ROW_STRIDE


@kernel
def distance(cell: int, other: int) -> int:
    """Return the Chebyshev distance."""
    return max(abs(row_of(cell) - row_of(other)), abs(column_of(cell) - column_of(other)))


@kernel
def load(words: Any) -> Cells:
    """Read a set that a game stores."""
    return Cells(words[0], words[1], words[2], words[3])


@kernel
def toggle(words: Any, cell: int) -> None:
    """Add a cell to a stored set that lacks it, or remove it from one that has it."""
    words[cell // _WORD_BITS] ^= _ONE << np.uint64(cell % _WORD_BITS)


@kernel
def only(cell: int) -> Cells:
    word, bit = cell // _WORD_BITS, _ONE << np.uint64(cell % _WORD_BITS)
    return Cells(
        bit if word == 0 else _ZERO,
        bit if word == 1 else _ZERO,
        bit if word == 2 else _ZERO,
        bit if word == 3 else _ZERO,
    )


@kernel
def is_empty(cells: Cells) -> bool:
    return bool((cells.a | cells.b | cells.c | cells.d) == _ZERO)


@kernel
def meet(cells: Cells, others: Cells) -> bool:
    return not is_empty(cells & others)


@kernel
def first(cells: Cells) -> int:
    """Return the first cell, in reading order, of a set that is not empty."""
    upper = (cells.a | cells.b) != _ZERO
    left, right = (cells.a, cells.b) if upper else (cells.c, cells.d)
    word = (0 if upper else 2) + (0 if left else 1)
    return word * _WORD_BITS + int(np.int64(trailing_zeros(left if left else right)))


@kernel
def pop(cells: Cells) -> tuple[int, Cells]:
    """Split a set that is not empty into its first cell and the rest."""
    cell = first(cells)
    return cell, cells - only(cell)


@kernel
def nearest(cells: Cells, origin: int) -> int:
    """Return the cell nearest to `origin`, or `NOWHERE` for an empty set."""
    best, best_distance = NOWHERE, CELL_COUNT
    while not is_empty(cells):
        cell, cells = pop(cells)
        if distance(cell, origin) < best_distance:
            best, best_distance = cell, distance(cell, origin)
    return best


@kernel
def rectangle(top: int, bottom: int, left: int, right: int) -> Cells:
    """Return the cells within these bounds, all included and all on the map."""
    columns = np.uint64((2 << right) - (1 << left)) * _IN_EVERY_ROW
    rows = load(_ROWS_BEFORE[bottom + 1]) - load(_ROWS_BEFORE[top])
    return rows & Cells(columns, columns, columns, columns)


@kernel
def whole_map() -> Cells:
    return rectangle(0, MAP_ROWS - 1, 0, MAP_COLUMNS - 1)


@kernel
def window(centre: int, rows: int, columns: int) -> Cells:
    """Return the cells of the map at most so many rows and columns from `centre`."""
    row, column = row_of(centre), column_of(centre)
    return rectangle(
        max(row - rows, 0),
        min(row + rows, MAP_ROWS - 1),
        max(column - columns, 0),
        min(column + columns, MAP_COLUMNS - 1),
    )


@kernel
def within(centre: int, radius: int) -> Cells:
    return window(centre, radius, radius)


@kernel
def _spread_word(above: np.uint64, word: np.uint64, below: np.uint64) -> np.uint64:
    sideways = word << _ONE | word >> _ONE
    upright = word << _ROW_BITS | word >> _ROW_BITS
    return word | sideways | upright | above >> _THREE_ROWS_BITS | below << _THREE_ROWS_BITS


@kernel
def spread(cells: Cells) -> Cells:
    """Add every cell one step away. The result may leave the map: intersect it."""
    return Cells(
        _spread_word(_ZERO, cells.a, cells.b),
        _spread_word(cells.a, cells.b, cells.c),
        _spread_word(cells.b, cells.c, cells.d),
        _spread_word(cells.c, cells.d, _ZERO),
    )


@kernel
def flood(start: Cells, passable: Cells, stop: Cells) -> Cells:
    """Spread over passable cells, a step at a time, until `stop` is met or none is left."""
    reached = start
    while not meet(reached, stop):
        frontier = (spread(reached) & passable) - reached
        if is_empty(frontier):
            break
        reached = reached | frontier
    return reached

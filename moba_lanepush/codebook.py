"""The codes of the cells that a plain sparse encoder has met, and each frame's sum of them.

Without attention a cell's code depends on that cell alone. Frames seldom repeat, but about
nine in ten of their cells do.
"""

from typing import Any

import numpy as np

from moba_lanepush.engine.intrinsics import CACHE_LINE, prefetch
from moba_lanepush.engine.vocabulary import Floats
from moba_lanepush.jit import entry_kernel, inlined, kernel
from moba_lanepush.sparse import (
    CELL_WIDTH,
    CELLS,
    CHUNK,
    LIST_FIELDS,
    SUM_WIDTH,
    refuse,
    write_cells,
)

_SLOT_BITS, _FREE, _INVALID = 17, 0, -1
ROWS = 1 << (_SLOT_BITS - 2)  # 13 MB of codes
assert CHUNK * CELLS < ROWS, "an empty book must hold a whole list"
_MIXERS = tuple(map(np.uint64, (0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9)))
_WORDS, _CODE_BYTES, _AHEAD = CELL_WIDTH // 2, 4 * SUM_WIDTH, 8
# One record, since each array that a kernel is handed adds to a lone frame's time.
_BOOK = np.dtype(
    [
        ("codes", np.float32, (ROWS, SUM_WIDTH)),
        ("vectors", np.float32, (CELLS, SUM_WIDTH)),
        ("sums", np.float32, (CHUNK, SUM_WIDTH)),
        ("known", np.uint64, (ROWS, _WORDS)),  # the bits of each row's cell
        ("slots", np.uint16, (1 << _SLOT_BITS,)),  # a hash table of rows; row 0 is never used
        *LIST_FIELDS,  # the spare numbers hold each cell's row
        *((name, np.int64) for name in ("frame_count", "cell_count", "last_known", "last_coded")),
    ],
    align=True,
)


@inlined
def _slot_of(book: Any, cell: Any) -> Any:
    """Return the slot that holds a cell's row, or a free one."""
    mixed = cell[0] * _MIXERS[0] + cell[1] * _MIXERS[1] + cell[2] * _MIXERS[2]
    slot = (mixed ^ mixed >> np.uint64(32)) * _MIXERS[0] >> np.uint64(64 - _SLOT_BITS)
    while book.slots[slot] != _FREE:
        other = book.known[book.slots[slot]]
        if other[0] ^ cell[0] | other[1] ^ cell[1] | other[2] ^ cell[2] == 0:
            break
        slot = (slot + np.uint64(1)) % np.uint64(len(book.slots))
    return slot


@kernel
def _add_up(book: Any) -> None:
    """Write each frame's sum of its cells' codes, each times the vector of its place."""
    places, owners, rows = book.numbers[0], book.numbers[1], book.numbers[2]
    for owner in range(book.frame_count):
        for column in range(SUM_WIDTH):
            book.sums[owner, column] = 0
    for index in range(book.cell_count):
        prefetch(book.codes[rows[min(index + _AHEAD, book.cell_count - 1)]], _CODE_BYTES)
        place, owner, row = places[index], owners[index], rows[index]
        for column in range(SUM_WIDTH):
            book.sums[owner, column] += book.codes[row, column] * book.vectors[place, column]


@entry_kernel
def _look_up(books: Any, frames: Any) -> int:
    """Give each cell a row, move the new ones to the list's front, and return their number."""
    book = books[0]
    book.frame_count, book.cell_count = write_cells(frames, book.cells, book.numbers)
    if book.cell_count < 0:
        return _INVALID
    was_interrupted = book.last_coded != book.last_known
    if was_interrupted or book.last_known + book.cell_count >= ROWS:
        book.last_known = book.last_coded = _FREE
        for slot in range(len(book.slots)):
            book.slots[slot] = _FREE
    cells, new = book.cells.view(np.uint64), 0
    for index in range(book.cell_count):
        slot = _slot_of(book, cells[index])
        if book.slots[slot] == _FREE:
            book.slots[slot] = book.last_known = book.last_known + 1
            for word in range(_WORDS):
                book.known[book.last_known, word] = cells[new, word] = cells[index, word]
            new += 1
        book.numbers[2, index] = book.slots[slot]
    if not new:
        _add_up(book)
    return new


@entry_kernel
def _learn(books: Any, codes: Any) -> bool:
    """Return whether the codes fit: they come from a file's graph."""
    book = books[0]
    new = book.last_known - book.last_coded
    if len(codes) < new or codes.shape[1] != SUM_WIDTH:
        return False
    for index in range(new):
        row = book.codes[book.last_coded + 1 + index]
        for column in range(SUM_WIDTH):
            row[column] = codes[index, column]
    book.last_coded = book.last_known
    _add_up(book)
    return True


class Codebook:
    """Sums the cells of up to `CHUNK` frames at a time. When it is full, it starts anew.

    Attributes:
        cells: Begins with the new cells that `look_up` has met.
        sums: A row for each frame, which the next `look_up` overwrites.
    """

    def __init__(self, vectors: Floats) -> None:
        """`vectors` are those of the places."""
        memory = np.zeros(_BOOK.itemsize + CACHE_LINE, np.uint8)
        self._books = np.ndarray(1, _BOOK, memory, -memory.ctypes.data % CACHE_LINE)
        self._books["vectors"] = vectors
        self.cells: Floats = self._books["cells"][0]
        self.sums: Floats = self._books["sums"][0]

    def look_up(self, frames: Floats) -> int:
        """Return how many of the cells of a frame or a batch are new. If none is, write `sums`."""
        if (new := _look_up(self._books, frames.ravel())) == _INVALID:
            refuse(frames)
        return new

    def learn(self, codes: Floats) -> None:
        """Take the new cells' codes, and write `sums`."""
        if not _learn(self._books, codes):
            raise ValueError(f"each new cell needs a code of {SUM_WIDTH} values, not {codes.shape}")

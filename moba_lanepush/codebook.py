"""The codes of the cells that a plain sparse encoder has met, and each frame's sum of them.

Without attention a cell's code depends on that cell alone. Frames seldom repeat, but about
nine in ten of their cells do.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from moba_lanepush.engine.intrinsics import CACHE_LINE, prefetch
from moba_lanepush.engine.vocabulary import Floats
from moba_lanepush.jit import entry_kernel, inlined
from moba_lanepush.sparse import CELL_WIDTH, CELLS, SUM_WIDTH, CellList

# A cell is looked up in a hash table, whose slots hold rows. Row 0 marks a free slot, and a
# last, extra slot counts the rows in use.
_SLOT_BITS, _FREE = 17, 0
ROWS = 1 << (_SLOT_BITS - 2)  # 13 MB of codes
_MIXERS = tuple(map(np.uint64, (0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9)))
_CODE_BYTES, _AHEAD = 4 * SUM_WIDTH, 8


@inlined
def _slot_of(cell: Any, slots: Any, known: Any) -> Any:
    """Return the slot that holds a cell's row, or a free one. A cell is three 64-bit words."""
    mixed = cell[0] * _MIXERS[0] + cell[1] * _MIXERS[1] + cell[2] * _MIXERS[2]
    slot = (mixed ^ mixed >> np.uint64(32)) * _MIXERS[0] >> np.uint64(64 - _SLOT_BITS)
    while slots[slot] != _FREE:
        other = known[slots[slot]]
        if other[0] ^ cell[0] | other[1] ^ cell[1] | other[2] ^ cell[2] == 0:
            break
        slot = (slot + np.uint64(1)) % np.uint64(1 << _SLOT_BITS)
    return slot


@entry_kernel
def _look_up(cells: Any, count: int, numbers: Any, slots: Any, known: Any) -> int:
    """Write each listed cell's row among the known ones, adding the new; return their number."""
    for index in range(count):
        slot = _slot_of(cells[index], slots, known)
        if slots[slot] == _FREE:
            slots[slot] = row = slots[-1]
            slots[-1] += 1
            for word in range(len(_MIXERS)):
                known[row, word] = cells[index, word]
        numbers[2, index] = slots[slot]
    return int(slots[-1])


@entry_kernel
def _add_up(frames: int, count: int, numbers: Any, codes: Any, vectors: Any, sums: Any) -> None:
    """Write each frame's sum of its cells' codes, each times the vector of its place."""
    places, owners, rows = numbers[0], numbers[1], numbers[2]
    for owner in range(frames):
        for column in range(SUM_WIDTH):
            sums[owner, column] = 0
    for index in range(count):
        prefetch(codes[rows[min(index + _AHEAD, count - 1)]], _CODE_BYTES)
        total, code, vector = sums[owners[index]], codes[rows[index]], vectors[places[index]]
        for column in range(SUM_WIDTH):
            total[column] += code[column] * vector[column]


def _aligned_rows(count: int) -> Floats:
    """Return rows that begin at cache lines, which NumPy does not promise."""
    memory = np.empty(count * _CODE_BYTES + CACHE_LINE, np.uint8)
    return np.ndarray((count, SUM_WIDTH), np.float32, memory, -memory.ctypes.data % CACHE_LINE)


class Codebook:
    """Sums the cells of up to `capacity` frames at a time. When it is full, it starts anew.

    Args:
        code: Returns the codes of listed cells.
        vectors: Those of the places.

    Attributes:
        sums: A row for each frame, which the next `add_up` overwrites.
    """

    def __init__(self, capacity: int, code: Callable[[Floats], Floats], vectors: Floats) -> None:
        assert capacity * CELLS < ROWS
        self._list, self._code = CellList(capacity), code
        self._known = np.zeros((ROWS, CELL_WIDTH), np.float32)
        self._words = self._list.cells.view(np.uint64), self._known.view(np.uint64)
        self._slots = np.zeros((1 << _SLOT_BITS) + 1, np.uint16)
        self._codes, self._vectors, self.sums = map(_aligned_rows, (ROWS, CELLS, capacity))
        self._vectors[:] = vectors
        self._coded = ROWS

    def add_up(self, frames: Floats) -> None:
        """Write the `sums` of a frame or a batch, refusing values outside [0, 1]."""
        frame_count, count = self._list.fill(frames)
        # Until its new cells are coded it counts as full, so that an interruption does no harm.
        coded, self._coded = self._coded, ROWS
        if coded + count >= ROWS:
            self._slots[:-1] = _FREE
            self._slots[-1] = coded = _FREE + 1
        listed, known = self._words
        size = _look_up(listed, count, self._list.numbers, self._slots, known)
        if size > coded:
            self._codes[coded:size] = self._code(self._known[coded:size])
        self._coded = size
        _add_up(frame_count, count, self._list.numbers, self._codes, self._vectors, self.sums)

"""Frames as a list of their occupied cells, which is what a sparse encoder's graph reads."""

import math
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from moba_lanepush.engine.frames import checked_frames, read_channel
from moba_lanepush.engine.intrinsics import prefetch
from moba_lanepush.engine.vocabulary import (
    CENTRE_COLUMN,
    CENTRE_ROW,
    CHANNEL_SCALES,
    FRAME_SHAPE,
    VIEW_COLUMNS,
    VIEW_ROWS,
    Channel,
    Floats,
)
from moba_lanepush.jit import entry_kernel, inlined, kernel

# How many frames and cells a list holds.
type Counts = tuple[int, int]

CELLS, CENTRE = VIEW_ROWS * VIEW_COLUMNS, CENTRE_ROW * VIEW_COLUMNS + CENTRE_COLUMN
# Each cell's channels and its observer's alliance, (M, 6); its place in its frame, and its
# frame's number, (M,) each; and a row of zeros for each frame, to add its cells to. Kinds and
# teams are rounded: the graph adds them up to one number, so an error in one would change another.
INPUTS = ("input", "places", "owners", "zeros")
CELL_WIDTH, SUM_WIDTH = len(Channel) + 1, 96  # saved graphs depend on both
CHUNK = 256  # frames a list: few enough that a layer's activations stay in the cache
# What `write_cells` writes. The numbers are each cell's place and frame, and a row to spare.
LIST_FIELDS = [
    ("cells", np.float32, (CHUNK * CELLS, CELL_WIDTH)),
    ("numbers", np.int64, (3, CHUNK * CELLS)),
]
_CHANNELS, _VALUES = len(Channel), math.prod(FRAME_SHAPE)
_BYTES = 4 * _VALUES
_KIND_STEP, _TEAM_STEP = 1 / CHANNEL_SCALES[Channel.OBJECT], 1 / CHANNEL_SCALES[Channel.ALLIANCE]


@inlined
def _is_valid(frame: Any) -> bool:
    valid = np.int32(0)
    for index in range(_VALUES):
        valid = np.int32(valid + ((frame[index] >= 0) & (frame[index] <= 1)))
    return bool(valid == _VALUES)


@inlined
def _find(frame: Any, found: Any) -> int:
    """Write the places of a flat frame's occupied cells, and return how many there are."""
    count = np.uint64(0)
    for place in range(CELLS):  # no branch: which cells are occupied cannot be predicted
        found[count] = place
        count += np.uint64(frame[place * _CHANNELS + Channel.OBJECT.value] > 0)
    return int(count)


@kernel
def write_cells(frames: Any, cells: Any, numbers: Any) -> Counts:
    """List the cells of flat frames. The counts are -1 for those that `refuse` would."""
    if len(frames) > CHUNK * _VALUES:
        return -1, -1
    places, owners, found, row = numbers[0], numbers[1], numbers[2], np.uint64(0)
    for owner in range(len(frames) // _VALUES):
        frame = frames[owner * _VALUES :]
        prefetch(frame[2 * _VALUES :], _BYTES)  # a large batch has left the cache by now
        if not _is_valid(frame):
            return -1, -1
        observer = read_channel(frame[CENTRE * _CHANNELS :], Channel.ALLIANCE) * _TEAM_STEP
        for index in range(_find(frame, found)):
            place = np.uint64(found[index])
            cell = frame[place * np.uint64(_CHANNELS) :]
            for channel in range(_CHANNELS):
                cells[row, channel] = cell[channel]
            kind, team = read_channel(cell, Channel.OBJECT), read_channel(cell, Channel.ALLIANCE)
            cells[row, Channel.OBJECT.value] = kind * _KIND_STEP
            cells[row, Channel.ALLIANCE.value], cells[row, _CHANNELS] = team * _TEAM_STEP, observer
            places[row], owners[row] = place, owner
            row += np.uint64(1)
    return len(frames) // _VALUES, int(np.int64(row))


@entry_kernel
def _write(frames: Any, cells: Any, numbers: Any) -> Counts:
    return write_cells(frames, cells, numbers)


def refuse(frames: Floats) -> NoReturn:
    """Say why frames cannot be listed: a value lies outside [0, 1], or they are too many."""
    checked_frames(frames)  # raises for the first cause
    raise ValueError(f"a list holds {CHUNK} frames, not {len(frames)}")


class CellList:
    """A sparse graph's inputs for up to `CHUNK` frames, in arrays that are used again."""

    def __init__(self) -> None:
        self._cells, self._numbers = (np.empty(shape, kind) for _, kind, shape in LIST_FIELDS)
        self._zeros = np.zeros((CHUNK, SUM_WIDTH), np.float32)

    def fill(self, frames: Floats) -> Counts:
        """List a frame or a batch of them."""
        if (counts := _write(frames.ravel(), self._cells, self._numbers))[0] < 0:
            refuse(frames)
        return counts

    def inputs(self, counts: Counts) -> dict[str, NDArray[Any]]:
        """Return views of the list, which the next `fill` overwrites."""
        frames, cells = counts
        arrays = [self._cells[:cells], *self._numbers[:2, :cells], self._zeros[:frames]]
        return dict(zip(INPUTS, arrays, strict=True))

"""Frames as a list of their occupied cells, which is what a sparse encoder's graph reads."""

import math
from typing import Any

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
    Kind,
)
from moba_lanepush.jit import entry_kernel, inlined

# How many frames, cells and pieces of ground a list holds.
type Counts = tuple[int, int, int]

CELLS, CENTRE = VIEW_ROWS * VIEW_COLUMNS, CENTRE_ROW * VIEW_COLUMNS + CENTRE_COLUMN
# Each cell's channels and its observer's alliance, (M, 6); its place in its frame, and its
# frame's number, (M,) each; and a row of zeros for each frame, to add its cells to. Kinds and
# teams are rounded: the graph adds them up to one number, so an error in one would change another.
INPUTS = ("input", "places", "owners", "zeros")
# Ground, such as a wall, has nothing but a kind, so without attention its part of the sum is a row
# of a table. Such a graph reads it apart: (kind - 1) × CELLS + place, and its frame's number.
GROUND_INPUTS = ("grounds", "ground_owners")
SUM_WIDTH, GROUND_KINDS = 96, Kind.KEY.value  # saved graphs depend on both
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


@entry_kernel
def _write(frames: Any, cells: Any, numbers: Any, ground_kinds: int) -> Counts:
    """List a batch's cells, up to the first frame with a value outside [0, 1]."""
    places, owners, grounds, ground_owners = numbers[0], numbers[1], numbers[2], numbers[3]
    found, row, ground = numbers[4], np.uint64(0), np.uint64(0)
    for owner in range(len(frames) // _VALUES):
        frame = frames[owner * _VALUES :]
        prefetch(frame[2 * _VALUES :], _BYTES)  # a large batch has left the cache by now
        if not _is_valid(frame):
            return owner, 0, 0
        observer = read_channel(frame[CENTRE * _CHANNELS :], Channel.ALLIANCE) * _TEAM_STEP
        for index in range(_find(frame, found)):
            place = np.uint64(found[index])
            cell, others = frame[place * np.uint64(_CHANNELS) :], np.float32(0)
            for channel in range(_CHANNELS):
                cells[row, channel] = cell[channel]
                others += cell[channel] if channel != Channel.OBJECT.value else np.float32(0)
            kind, team = read_channel(cell, Channel.OBJECT), read_channel(cell, Channel.ALLIANCE)
            cells[row, Channel.OBJECT.value] = kind * _KIND_STEP
            cells[row, Channel.ALLIANCE.value], cells[row, _CHANNELS] = team * _TEAM_STEP, observer
            is_ground = (others == 0) & (kind > 0) & (kind <= ground_kinds)
            # It is written to both lists, and counted in one: again, no branch.
            places[row], owners[row] = place, owner
            grounds[ground], ground_owners[ground] = (kind - 1) * CELLS + found[index], owner
            row, ground = row + np.uint64(not is_ground), ground + np.uint64(is_ground)
    return len(frames) // _VALUES, int(np.int64(row)), int(np.int64(ground))


class CellList:
    """A sparse graph's inputs for up to `capacity` frames, in arrays that are used again."""

    def __init__(self, capacity: int, ground_apart: bool) -> None:
        self._ground_kinds = GROUND_KINDS * ground_apart
        self._cells = np.empty((capacity * CELLS, _CHANNELS + 1), np.float32)
        self._numbers = np.empty((5, capacity * CELLS), np.int64)
        self._zeros = np.zeros((capacity, SUM_WIDTH), np.float32)

    def fill(self, frames: Floats) -> Counts:
        """List a frame or a batch of them, refusing values outside [0, 1]."""
        if (count := frames.size // _VALUES) > len(self._zeros):
            raise ValueError(f"this list holds {len(self._zeros)} frames, not {count}")
        counts = _write(frames.ravel(), self._cells, self._numbers, self._ground_kinds)
        if counts[0] < count:
            checked_frames(frames)  # which names the fault
        return counts

    def inputs(self, counts: Counts) -> dict[str, NDArray[Any]]:
        """Return views of the list, which the next `fill` overwrites."""
        frames, cells, grounds = counts
        arrays = [self._cells[:cells], *self._numbers[:2, :cells], self._zeros[:frames]]
        if self._ground_kinds:
            arrays += [*self._numbers[2:4, :grounds]]
        return dict(zip(INPUTS + GROUND_INPUTS, arrays, strict=False))

"""Frames as a list of their occupied cells, which is what a sparse encoder's graph reads."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moba_lanepush.engine.frames import checked_frames
from moba_lanepush.engine.vocabulary import (
    CENTRE_COLUMN,
    CENTRE_ROW,
    FRAME_SHAPE,
    VIEW_COLUMNS,
    VIEW_ROWS,
    Channel,
    Floats,
)
from moba_lanepush.jit import entry_kernel

CELLS, CENTRE = VIEW_ROWS * VIEW_COLUMNS, CENTRE_ROW * VIEW_COLUMNS + CENTRE_COLUMN
# Each cell's channels and its observer's alliance, (M, 6); its place in its frame, and its
# frame's number, (M,) each; and a row of zeros for each frame, to add its cells to.
INPUTS = ("input", "places", "owners", "zeros")
SUM_WIDTH = 96  # saved graphs depend on it
_CHANNELS, _VALUES = len(Channel), math.prod(FRAME_SHAPE)


@entry_kernel
def _find(values: Any, found: Any) -> int:
    """Number the occupied cells of flat frames; return how many, or -1 if a value is invalid."""
    count = 0
    for first in range(0, len(found), CELLS):
        frame, valid = values[first * _CHANNELS : first * _CHANNELS + _VALUES], 0
        for index in range(_VALUES):
            valid += (frame[index] >= 0) & (frame[index] <= 1)
        if valid < _VALUES:
            return -1
        for place in range(CELLS):  # no branch: which cells are occupied cannot be predicted
            found[count] = first + place
            count += frame[place * _CHANNELS + Channel.OBJECT.value] > 0
    return count


@entry_kernel
def _gather(values: Any, places: Any, cells: Any, owners: Any) -> None:
    """Copy the numbered cells, and turn their numbers into places."""
    for row in range(len(places)):
        number = np.uint64(places[row])
        owner = number // np.uint64(CELLS)
        own = values[number * np.uint64(_CHANNELS) :]
        for channel in range(_CHANNELS):
            cells[row, channel] = own[channel]
        centre = values[owner * np.uint64(_VALUES) + np.uint64(CENTRE * _CHANNELS) :]
        cells[row, _CHANNELS] = centre[Channel.ALLIANCE.value]
        owners[row], places[row] = owner, number - owner * np.uint64(CELLS)


def list_cells(frames: Floats) -> dict[str, NDArray[Any]]:
    """Return the `INPUTS` of a batch of frames, refusing values outside [0, 1]."""
    values, found = frames.ravel(), np.empty(len(frames) * CELLS, np.int64)
    if (count := _find(values, found)) < 0:
        checked_frames(frames)  # which names the fault
    cells, owners = np.empty((count, _CHANNELS + 1), np.float32), np.empty(count, np.int64)
    _gather(values, places := found[:count], cells, owners)
    zeros = np.zeros((len(frames), SUM_WIDTH), np.float32)
    return {"input": cells, "places": places, "owners": owners, "zeros": zeros}

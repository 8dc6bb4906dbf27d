"""Frames: what an avatar sees, as five channels in [0, 1]."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from moba_lanepush.engine.bitset import Cells, is_empty
from moba_lanepush.engine.cells import column_of, pop, row_of, whole_map
from moba_lanepush.engine.sight import units_seen, view
from moba_lanepush.engine.state import Game, Unit, cells_of, flip_of, occupied, other_team, unit_at
from moba_lanepush.engine.vocabulary import (
    CENTRE_COLUMN,
    CENTRE_ROW,
    CHANNEL_SCALES,
    FRAME_SHAPE,
    TORCH_FRAME_SHAPE,
    Channel,
    Floats,
    Kind,
)
from moba_lanepush.jit import inlined, kernel


@inlined
def _write(channels: Any, channel: Channel, value: int) -> None:
    # In float32 this equals the quotient, and it is quicker.
    channels[channel.value] = value * (1 / CHANNEL_SCALES[channel.value])


@inlined
def read_channel(cell: Any, channel: Channel) -> int:
    """Return the whole number that a cell's channel holds."""
    return int(cell[channel.value] * CHANNEL_SCALES[channel.value] + 0.5)


@inlined
def _paint(
    game: Game, area: Cells, units: Cells, top: int, edge: int, across: int, picture: Any
) -> None:
    """Write the area's ground and these units on a zeroed picture, from this top and edge.

    With `across` -1 the edge is the right one, and the teams change places too.
    """
    ground = area - cells_of(game, Kind.VOID) - units
    while not is_empty(ground):
        cell, ground = pop(ground)
        channels = picture[row_of(cell) - top, (column_of(cell) - edge) * across]
        _write(channels, Channel.OBJECT, game.ground[cell])
        _write(channels, Channel.HEALTH, game.wall_health[cell])
    while not is_empty(units):
        cell, units = pop(units)
        unit = unit_at(game, cell)
        channels = picture[row_of(cell) - top, (column_of(cell) - edge) * across]
        _write(channels, Channel.OBJECT, unit.kind)
        _write(channels, Channel.HEALTH, unit.health)
        _write(channels, Channel.LEVEL, unit.level)
        _write(channels, Channel.TOWER_KEY, unit.has_key)
        _write(
            channels,
            Channel.ALLIANCE,
            other_team(unit.team) if across < 0 and unit.team else unit.team,
        )


@inlined
def clear(picture: Any) -> None:
    values = picture.flat
    for index in range(picture.size):
        values[index] = 0


@inlined
def write_frame(game: Game, unit: Unit, frame: Any) -> None:
    """Write the (7, 9, 5) frame of an avatar; a dead one looks on from where it fell."""
    across = -1 if flip_of(game, unit) else 1
    top, edge = row_of(unit.cell) - CENTRE_ROW, column_of(unit.cell) - CENTRE_COLUMN * across
    clear(frame)
    _paint(game, view(unit), units_seen(game, unit), top, edge, across, frame)


@kernel
def write_map(game: Game, picture: Any) -> None:
    """Write the whole (13, 15, 5) map, hidden units included."""
    clear(picture)
    _paint(game, whole_map(), occupied(game), 0, 0, 1, picture)


def as_frames(frames: ArrayLike) -> Floats:
    """Return one frame or a batch as float32, refusing any other layout."""
    array = np.asarray(frames, np.float32)
    if array.shape[-3:] != FRAME_SHAPE:
        hint = ""
        if array.shape[-3:] == TORCH_FRAME_SHAPE:
            hint = "; convert them with np.moveaxis(frames, -3, -1)"
        raise ValueError(
            f"expected frames of shape {FRAME_SHAPE} or (N, 7, 9, 5), not {array.shape}. "
            f"Only dataset files and torch modules use (N, 5, 7, 9){hint}"
        )
    return array


def require_finite(what: str, array: NDArray[Any]) -> None:
    """Refuse NaN and infinity."""
    if not np.isfinite(array).all():
        raise ValueError(f"the {what} hold NaN or infinity")


def checked_frames(frames: ArrayLike) -> Floats:
    """Return frames as float32, refusing values that no network here was trained on."""
    array = as_frames(frames)
    if array.size and not 0 <= array.min() <= array.max() <= 1:
        require_finite("frames", array)
        raise ValueError(
            f"a frame's values lie in [0, 1], but these run from {array.min():g} to "
            f"{array.max():g}; pass frames as the environment emits them, unscaled"
        )
    return array

"""Pictures of frames, as (height, width, 3) arrays."""

import numpy as np
import pygame
from numpy.typing import ArrayLike, NDArray

from moba_lanepush.checks import whole_number
from moba_lanepush.engine.frames import as_frames
from moba_lanepush.engine.vocabulary import (
    VIEW_COLUMNS,
    VIEW_ROWS,
    Floats,
)
from moba_lanepush.render.grids import draw_floor, draw_objects
from moba_lanepush.render.theme import Theme, theme_named
from moba_lanepush.tasks.rules import Rules, RulesLike, as_rules

type Picture = NDArray[np.uint8]

CELL, MARGIN = 40, 16
CELL_SIZES = (4, 256)


def as_picture(surface: pygame.Surface) -> Picture:
    """Return a copy of a surface's pixels."""
    width, height = size = surface.get_size()
    picture = np.empty((height, width, 3), np.uint8)
    pygame.image.frombuffer(picture.data, size, "RGB").blit(surface, (0, 0))  # `tobytes` is slower
    return picture


def draw_frame(
    surface: pygame.Surface, area: pygame.Rect, frame: Floats, rules: Rules, theme: Theme
) -> None:
    """Draw a frame over the area."""
    draw_floor(surface, area, area.width // VIEW_COLUMNS, theme)
    draw_objects(surface, area, frame, rules, theme)


def render_frame(
    frame: ArrayLike, cell_size: int = CELL, rules: RulesLike = None, theme: str = "dark"
) -> Picture:
    """Draw one stored or decoded (7, 9, 5) frame. `rules` says what full health is."""
    cells, size = as_frames(frame), whole_number("cell_size", cell_size, *CELL_SIZES)
    if cells.ndim != 3:
        raise ValueError(f"render_frame draws one frame, not a batch of shape {cells.shape}")
    if not np.isfinite(cells).all():
        raise ValueError("the frame holds NaN or infinity")
    surface = pygame.Surface((VIEW_COLUMNS * size, VIEW_ROWS * size))
    draw_frame(surface, surface.get_rect(), cells, as_rules(rules), theme_named(theme))
    return as_picture(surface)

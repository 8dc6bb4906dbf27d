"""A frame or a map as a grid of tiles."""

import numpy as np
import pygame

from moba_lanepush.game.rules import Rules
from moba_lanepush.game.vocabulary import CHANNEL_SCALES, MORTALS, UNITS, WALKERS, Floats, Kind
from moba_lanepush.render import theme
from moba_lanepush.render.tiles import draw_health, figure


def draw_floor(surface: pygame.Surface, area: pygame.Rect, size: int) -> None:
    """Draw empty cells of this size over the area."""
    surface.fill(theme.FLOOR, area)
    for x in range(area.left, area.right, size):
        surface.fill(theme.GRID, (x, area.top, 1, area.height))
    for y in range(area.top, area.bottom, size):
        surface.fill(theme.GRID, (area.left, y, area.width, 1))


def cell_rect(area: pygame.Rect, size: int, row: int, column: int) -> pygame.Rect:
    """Return where a cell of the area lies."""
    return pygame.Rect(area.left + column * size, area.top + row * size, size, size)


def draw_objects(surface: pygame.Surface, area: pygame.Rect, cells: Floats, rules: Rules) -> None:
    """Draw (rows, columns, 5) cells. A decoder's blurred values are rounded to the nearest."""
    size = area.width // cells.shape[1]
    values = np.rint(np.clip(cells, 0, 1) * CHANNEL_SCALES).astype(int)
    for row, column in np.argwhere(values[..., 0]).tolist():
        code, health, level, has_key, team = values[row, column].tolist()
        kind, place = Kind(code), cell_rect(area, size, row, column)
        level, has_key = (max(level, 1), bool(has_key)) if kind in WALKERS else (0, False)
        surface.blit(figure(kind, team if kind in UNITS else 0, level, has_key, size), place)
        if kind in MORTALS:
            draw_health(surface, place, health / rules.health(kind, level))

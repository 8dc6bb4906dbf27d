"""A frame or a map as a grid of tiles."""

import functools
from collections.abc import Sequence

import numpy as np
import pygame

from moba_lanepush.engine.vocabulary import (
    CHANNEL_SCALES,
    MAX_LEVEL,
    MORTALS,
    UNITS,
    WALKERS,
    Floats,
    Integers,
    Kind,
)
from moba_lanepush.render.theme import DARK, Theme
from moba_lanepush.render.tiles import draw_health, figure, health_track
from moba_lanepush.tasks.rules import Rules

_IS_WALKER, _IS_UNIT, _IS_MORTAL = (np.isin(list(Kind), each) for each in (WALKERS, UNITS, MORTALS))


def draw_floor(surface: pygame.Surface, area: pygame.Rect, size: int, theme: Theme = DARK) -> None:
    """Draw empty cells of this size over the area."""
    surface.fill(theme.floor, area)
    draw_grid(surface, area, size, theme)


def draw_grid(surface: pygame.Surface, area: pygame.Rect, size: int, theme: Theme) -> None:
    """Draw the lines between cells of this size."""
    for x in range(area.left, area.right, size):
        surface.fill(theme.grid, (x, area.top, 1, area.height))
    for y in range(area.top, area.bottom, size):
        surface.fill(theme.grid, (area.left, y, area.width, 1))


def cell_rect(area: pygame.Rect, size: int, row: int, column: int) -> pygame.Rect:
    """Return where a cell of the area lies."""
    return pygame.Rect(area.left + column * size, area.top + row * size, size, size)


@functools.lru_cache(maxsize=16)
def _full_health(rules: Rules) -> Integers:
    levels = range(MAX_LEVEL + 1)
    return np.array([[max(rules.health(kind, level), 1) for level in levels] for kind in Kind])


def object_looks(cells: Floats, size: int, rules: Rules) -> tuple[Integers, Integers]:
    """Return the flat places of the cells that are not void, and how each looks.

    A look is a column of kind, team, level, key and the health bar's length in pixels.
    A decoder's blurred values are rounded to the nearest.
    """
    flat = cells.reshape(-1, len(CHANNEL_SCALES))
    places = np.flatnonzero(flat[:, 0] > 0.5 / CHANNEL_SCALES[0])
    kind, health, level, key, team = np.rint(flat[places].clip(0, 1) * CHANNEL_SCALES).astype(int).T
    walks = _IS_WALKER[kind]
    level = np.maximum(level, 1) * walks
    share = np.minimum(health / _full_health(rules)[kind, level], 1)
    bar = np.maximum(np.rint(health_track(size).width * share), 1).astype(int) * _IS_MORTAL[kind]
    return places, np.array([kind, team * _IS_UNIT[kind], level, key * walks, bar])


def draw_look(
    surface: pygame.Surface, cell: pygame.Rect, look: Sequence[int], theme: Theme = DARK
) -> None:
    """Draw one of `object_looks` in a cell."""
    kind, team, level, has_key, bar = look
    surface.blit(figure(Kind(kind), team, level, bool(has_key), cell.width, theme), cell)
    if bar:
        draw_health(surface, cell, bar, theme)


def draw_objects(
    surface: pygame.Surface, area: pygame.Rect, cells: Floats, rules: Rules, theme: Theme
) -> None:
    """Draw (rows, columns, 5) cells."""
    size = area.width // cells.shape[1]
    places, looks = object_looks(cells, size, rules)
    for place, look in zip(places.tolist(), looks.T.tolist(), strict=True):
        draw_look(surface, cell_rect(area, size, *divmod(place, cells.shape[1])), look, theme)

"""Pictures of many frames at once, pasted together from tiles that the renderer drew."""

import numpy as np
import pygame

from moba_lanepush.checks import whole_number
from moba_lanepush.engine.vocabulary import (
    KIND_COUNT,
    MAX_LEVEL,
    TEAM_COUNT,
    VIEW_COLUMNS,
    VIEW_ROWS,
    Floats,
    Integers,
)
from moba_lanepush.render.grids import draw_floor, draw_look, object_looks
from moba_lanepush.render.pictures import CELL_SIZES, Picture, as_picture
from moba_lanepush.tasks.rules import Rules

_MOST_BYTES = 64 << 20


class TileAtlas:
    """Draws what `render_frame` does under the default rules, and keeps each tile that it meets."""

    def __init__(self, cell_size: int) -> None:
        self.cell_size = size = whole_number("cell_size", cell_size, *CELL_SIZES)
        self.shape = (VIEW_ROWS * size, VIEW_COLUMNS * size, 3)
        self._rules = Rules()
        self._forget()

    def _forget(self) -> None:
        # Each look's place among the tiles; 0, the floor's, until it is drawn.
        self._slots = np.zeros((KIND_COUNT, TEAM_COUNT, MAX_LEVEL + 1, 2, self.cell_size), np.int32)
        self._tiles, self._count = self._tile([0] * 5)[None], 1

    def _tile(self, look: list[int]) -> Picture:
        surface = pygame.Surface((self.cell_size, self.cell_size))
        draw_floor(surface, surface.get_rect(), self.cell_size)
        draw_look(surface, surface.get_rect(), look)
        return as_picture(surface)

    def _slots_of(self, looks: Integers) -> Integers:
        if self._tiles.nbytes > _MOST_BYTES:
            self._forget()
        if (is_new := self._slots[tuple(looks)] == 0).any():
            for look in np.unique(looks[:, is_new], axis=1).T.tolist():
                if self._count == len(self._tiles):
                    self._tiles = np.concatenate([self._tiles, self._tiles])
                self._tiles[self._count], self._slots[tuple(look)] = self._tile(look), self._count
                self._count += 1
        return np.asarray(self._slots[tuple(looks)])

    def draw(self, frames: Floats) -> Picture:
        """Return the picture of one frame, or of each of a batch."""
        size = self.cell_size
        places, looks = object_looks(frames, size, self._rules)
        first_lines = np.zeros(frames.shape[:-1], np.intp)
        first_lines.flat[places] = self._slots_of(looks) * size
        lines = first_lines[..., None, :] + np.arange(size)[:, None]
        pixels = self._tiles.reshape(-1, size * 3).take(lines, axis=0)
        return pixels.reshape(*frames.shape[:-3], *self.shape)

"""A strip that shows a frame's embedding, and what the decoder makes of it."""

import numpy as np
import pygame

from moba_lanepush.engine.vocabulary import VIEW_COLUMNS, VIEW_ROWS, Floats
from moba_lanepush.render.pictures import CELL, MARGIN, Picture, as_picture, draw_frame
from moba_lanepush.render.theme import Theme, write
from moba_lanepush.tasks.rules import Rules

_HEIGHT, _TOP = 320, 26
_BARS_A_COLUMN = 16


def _draw_bar(
    surface: pygame.Surface, slot: pygame.Rect, name: str, value: float, theme: Theme
) -> None:
    track = pygame.Rect(slot.right - 56, slot.top + 2, 48, slot.height - 4)
    surface.fill(theme.grid, track)
    length = round(float(np.clip(value, -1, 1)) * track.width / 2)
    bar = (track.centerx + min(length, 0), track.top, max(abs(length), 1), track.height)
    surface.fill(theme.adrenaline, bar)
    write(surface, name, 17, theme.muted, midright=(track.left - 6, slot.centery))


def with_embedding(
    picture: Picture,
    embedding: Floats,
    names: tuple[str, ...],
    decoded: Floats,
    rules: Rules,
    theme: Theme,
) -> Picture:
    """Return a game's picture with the embedding under its map and the decoding under its frame."""
    surface = pygame.Surface((picture.shape[1], _HEIGHT))
    surface.fill(theme.paper)
    width = VIEW_COLUMNS * CELL
    area = pygame.Rect(surface.get_width() - MARGIN - width, _TOP, width, VIEW_ROWS * CELL)
    write(surface, f"Its embedding: {len(embedding)} numbers", 26, theme.text, topleft=(MARGIN, 0))
    write(surface, "What the decoder makes of them", 26, theme.text, topleft=(area.left, 0))
    draw_frame(surface, area, decoded, rules, theme)
    columns = -(-len(embedding) // _BARS_A_COLUMN)
    width, height = (area.left - 2 * MARGIN) // columns, area.height // _BARS_A_COLUMN
    for index, value in enumerate(embedding.tolist()):
        column, row = divmod(index, _BARS_A_COLUMN)
        slot = pygame.Rect(MARGIN + column * width, _TOP + row * height, width, height)
        _draw_bar(surface, slot, names[index] if index < len(names) else str(index), value, theme)
    return np.vstack([picture, as_picture(surface)])

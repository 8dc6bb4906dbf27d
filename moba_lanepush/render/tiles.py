"""The picture of one cell."""

import functools

import pygame
from pygame import draw

from moba_lanepush.engine.vocabulary import AVATARS, GLYPHS, NEUTRAL, Kind
from moba_lanepush.render.theme import (
    BRICK,
    DARK,
    GOLD,
    INK,
    LEAF,
    STONE,
    WHITE,
    Colour,
    Theme,
    lettering,
    write,
)

_SIDE = 120  # tiles are drawn this large, then shrunk, which smooths their edges
_MIDDLE = (60, 54)
_OUTLINES = {
    Kind.TOWER: [
        *[(20, 6), (38, 6), (38, 20), (51, 20), (51, 6), (69, 6), (69, 20), (82, 20), (82, 6)],
        *[(100, 6), (100, 40), (90, 46), (96, 100), (24, 100), (30, 46), (20, 40)],
    ],
    Kind.BASE: [(60, 2), (116, 46), (104, 46), (104, 100), (16, 100), (16, 46), (4, 46)],
}
_BOLT = [(72, 14), (32, 68), (56, 68), (46, 106), (90, 50), (64, 50)]


def _key(tile: pygame.Surface, x: int, y: int, scale: float) -> None:
    for colour, rim in ((INK, 5), (GOLD, 0)):
        draw.circle(tile, colour, (x - 22 * scale, y), 19 * scale + rim)
        for left, top, width, height in ((-10, -6, 54, 12), (18, 0, 9, 22), (35, 0, 9, 22)):
            corner = x + left * scale - rim, y + top * scale - rim
            draw.rect(tile, colour, (*corner, width * scale + 2 * rim, height * scale + 2 * rim))
    draw.circle(tile, INK, (x - 22 * scale, y), 7 * scale)


def _ground(tile: pygame.Surface, kind: Kind, theme: Theme) -> None:
    if kind == Kind.WALL:
        draw.rect(tile, STONE, (4, 4, 112, 112), border_radius=8)
    elif kind == Kind.BREAKABLE_WALL:
        draw.rect(tile, BRICK, (4, 4, 112, 96), border_radius=8)
        crack = [(66, 4), (48, 34), (74, 56), (52, 78), (62, 100)]
        draw.lines(tile, INK, False, crack, 8)
        draw.line(tile, INK, (74, 56), (106, 48), 6)
    elif kind == Kind.BUSH:
        for centre in ((32, 76), (88, 76), (42, 38), (80, 38), (60, 82)):
            draw.circle(tile, LEAF, centre, 30)
    elif kind == Kind.MEDICINE:
        draw.rect(tile, theme.medicine, (47, 24, 26, 72), border_radius=5)
        draw.rect(tile, theme.medicine, (24, 47, 72, 26), border_radius=5)
    elif kind == Kind.ADRENALINE:
        draw.polygon(tile, theme.adrenaline, _BOLT)
    elif kind == Kind.KEY:
        _key(tile, 60, 56, 1.05)


def _body(tile: pygame.Surface, team: int, radius: int, theme: Theme) -> None:
    """Teams differ in shape too: team 1 is round, team 2 square, neutrals are diamonds."""
    (x, y), colour = _MIDDLE, theme.teams[team]
    if team == NEUTRAL:
        tip = radius * 1.25
        draw.polygon(tile, colour, [(x, y - tip), (x + tip, y), (x, y + tip), (x - tip, y)])
    else:
        square = pygame.Rect(x - radius, y - radius, 2 * radius, 2 * radius)
        draw.rect(tile, colour, square, border_radius=radius if team == 1 else 7)


def _shrunk(tile: pygame.Surface, size: int) -> pygame.Surface:
    return pygame.transform.smoothscale(tile, (size, size))


def _blank(colour: Colour) -> pygame.Surface:
    tile = pygame.Surface((_SIDE, _SIDE), pygame.SRCALPHA)
    tile.fill((*colour, 0))
    return tile


@functools.lru_cache(maxsize=4096)
def figure(
    kind: Kind, team: int, level: int, has_key: bool, size: int, theme: Theme = DARK
) -> pygame.Surface:
    """Return an object with its level and key, on a transparent square."""
    tile = _blank(theme.floor)
    if kind in _OUTLINES:
        draw.polygon(tile, theme.teams[team], _OUTLINES[kind])
        write(tile, GLYPHS[kind], 72, INK, center=(60, 70))
    elif kind in AVATARS:
        _body(tile, team, 46, theme)
        write(tile, GLYPHS[kind], 96, INK, center=(58, 59))
    elif kind == Kind.CREEP:
        _body(tile, team, 28, theme)
    else:
        _ground(tile, kind, theme)
    if level:
        digits = lettering(str(level), 52, WHITE)
        place = digits.get_rect(bottomright=(118, 106))
        draw.rect(tile, INK, place.inflate(4, -2).move(0, -2), border_radius=8)
        tile.blit(digits, place)
    if has_key:
        _key(tile, 32, 17, 0.68)
    return _shrunk(tile, size)


def health_track(size: int) -> pygame.Rect:
    """Return where a full health bar lies in a cell of this size: along its foot."""
    height, margin = max(size // 9, 1), max(size // 12, 1)
    return pygame.Rect(margin, size - height - 1, size - 2 * margin, height)


def draw_health(surface: pygame.Surface, cell: pygame.Rect, length: int, theme: Theme) -> None:
    """Draw a health bar, filled for so many pixels."""
    track = health_track(cell.width).move(cell.topleft)
    surface.fill(theme.track, track)
    surface.fill(theme.text, (*track.topleft, length, track.height))

"""Colours and lettering. Teams are blue and orange, which colour-blind eyes tell apart too."""

import functools
from typing import NamedTuple

import pygame

from moba_lanepush.checks import require_known
from moba_lanepush.engine.vocabulary import THEME_NAMES

type Colour = tuple[int, int, int]

INK: Colour = (14, 16, 20)
WHITE: Colour = (244, 246, 250)
GOLD: Colour = (255, 226, 64)
STONE: Colour = (122, 128, 140)
BRICK: Colour = (150, 116, 88)
LEAF: Colour = (48, 128, 92)


class Theme(NamedTuple):
    """The colours that differ between a screen and a page."""

    paper: Colour
    floor: Colour
    grid: Colour
    lane: Colour
    wound: Colour
    text: Colour
    muted: Colour
    medicine: Colour
    adrenaline: Colour
    track: Colour  # of a health bar, which has the colour of text
    teams: tuple[Colour, ...]  # neutral, 1, 2
    shade: int  # of the floor out of the agent's sight, out of 255


# The shipped `pixels` encoder reads frames in these colours.
DARK = Theme(
    paper=(22, 25, 32),
    floor=(44, 49, 60),
    grid=(54, 60, 73),
    lane=(74, 70, 64),
    wound=(150, 40, 48),
    text=WHITE,
    muted=(160, 168, 184),
    medicine=WHITE,
    adrenaline=(214, 140, 255),
    track=INK,
    teams=((188, 190, 196), (86, 170, 255), (255, 146, 48)),
    shade=175,
)
LIGHT = Theme(
    paper=(255, 255, 255),
    floor=(247, 248, 244),
    grid=(214, 217, 212),
    lane=(238, 226, 196),
    wound=(250, 168, 168),
    text=INK,
    muted=(84, 90, 102),
    medicine=(206, 44, 56),
    adrenaline=(140, 60, 200),
    track=(200, 203, 208),
    teams=((150, 153, 162), (52, 140, 232), (236, 124, 24)),
    shade=228,
)
_THEMES = dict(zip(THEME_NAMES, (DARK, LIGHT), strict=True))


def theme_named(name: str) -> Theme:
    """Return the theme that a `theme=` argument means."""
    require_known("theme", name, _THEMES)
    return _THEMES[name]


@functools.lru_cache(maxsize=1024)
def lettering(text: str, size: int, colour: Colour) -> pygame.Surface:
    """Return text in pygame's own font. No font is kept: `pygame.quit()` would void it."""
    pygame.font.init()
    large = pygame.font.Font(None, 4 * size).render(text, True, colour)
    return pygame.transform.smoothscale_by(large, 1 / 4)  # small sizes are badly spaced


def write(
    surface: pygame.Surface, text: str, size: int, colour: Colour, **anchor: tuple[float, float]
) -> pygame.Rect:
    """Draw text anchored as a `Rect` is, such as `center=(x, y)`."""
    letters = lettering(text, size, colour)
    return surface.blit(letters, letters.get_rect(**anchor))

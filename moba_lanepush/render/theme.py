"""Colours and lettering. Teams are blue and orange, which colour-blind eyes tell apart too."""

import functools
from typing import TypeAlias

import pygame

Colour: TypeAlias = tuple[int, int, int]

PAPER: Colour = (22, 25, 32)
FLOOR: Colour = (44, 49, 60)
GRID: Colour = (54, 60, 73)
INK: Colour = (14, 16, 20)
WHITE: Colour = (244, 246, 250)
MUTED: Colour = (160, 168, 184)
GOLD: Colour = (255, 226, 64)
STONE: Colour = (122, 128, 140)
BRICK: Colour = (150, 116, 88)
LEAF: Colour = (48, 128, 92)
VIOLET: Colour = (214, 140, 255)
TEAMS: tuple[Colour, ...] = ((188, 190, 196), (86, 170, 255), (255, 146, 48))  # neutral, 1, 2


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

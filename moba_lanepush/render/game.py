"""The picture of a whole game: its map, what the agent sees, and a scoreboard."""

import numpy as np
import pygame

from moba_lanepush.engine.batch import GameBatch
from moba_lanepush.engine.state import NOBODY
from moba_lanepush.engine.vocabulary import VIEW_COLUMNS, VIEW_ROWS
from moba_lanepush.render.field import MAP, draw_field
from moba_lanepush.render.pictures import CELL, MARGIN, Picture, as_picture, draw_frame
from moba_lanepush.render.scoreboard import draw_header, draw_panel
from moba_lanepush.render.theme import DARK, Theme, write
from moba_lanepush.tasks.rules import Rules

WIDTH, HEIGHT = 1008, 576  # multiples of 16, as video codecs want
_FRAME = pygame.Rect(MAP.right + MARGIN, MAP.top, VIEW_COLUMNS * CELL, VIEW_ROWS * CELL)
_PANEL = pygame.Rect(_FRAME.left, _FRAME.bottom + 8, _FRAME.width, MAP.bottom - _FRAME.bottom - 8)


def followed_seat(batch: GameBatch, index: int) -> int:
    """Return the column of a game's first living agent, or of the first if all are dead."""
    game = batch.games[index]
    units = dict(enumerate(game["seats"][batch.seats]))
    present = [column for column, unit in units.items() if unit != NOBODY]
    return next((c for c in present if game["units"][units[c]]["health"]), present[0])


def render_game(batch: GameBatch, index: int, rules: Rules, theme: Theme = DARK) -> Picture:
    """Draw a game. Words and numbers stay beside the map, so that nothing covers a unit."""
    game, (whole, frames) = batch.games[index], batch.inspect(index)
    column = followed_seat(batch, index)
    agent = game["units"][game["seats"][batch.seats[column]]]
    surface = pygame.Surface((WIDTH, HEIGHT))
    surface.fill(theme.paper)
    draw_field(surface, game, whole, agent, rules, theme)
    draw_frame(surface, _FRAME, frames[column], rules, theme)
    pygame.draw.rect(surface, theme.text, _FRAME, 2)
    title = "What the agent sees" + ", mirrored" * bool(agent["team"] == game["mirrored_team"])
    write(surface, title, 26, theme.text, topleft=(_FRAME.left, 12))
    header = pygame.Rect(MAP.left, 0, MAP.width, MAP.top)
    draw_header(surface, header, game, batch.setups[0], theme)
    draw_panel(surface, _PANEL, game, batch.setups[0], agent, rules, theme)
    return as_picture(surface)


def with_caption(picture: Picture, text: str, theme: Theme = DARK) -> Picture:
    """Return the picture with a line of text beneath it."""
    strip = pygame.Surface((picture.shape[1], 32))
    strip.fill(theme.paper)
    write(strip, text, 22, theme.text, midleft=(MARGIN, 10))
    return np.vstack([picture, as_picture(strip)])

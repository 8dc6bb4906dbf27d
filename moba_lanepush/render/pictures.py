"""Pictures of frames and of whole games, as (height, width, 3) arrays."""

from typing import TypeAlias

import numpy as np
import pygame
from numpy.typing import ArrayLike, NDArray

from moba_lanepush.checks import whole_number
from moba_lanepush.engine.batch import GameBatch
from moba_lanepush.engine.cells import column_of, row_of
from moba_lanepush.engine.frames import as_frames
from moba_lanepush.engine.state import NOBODY, Game
from moba_lanepush.engine.vocabulary import (
    AVATARS,
    CENTRE_COLUMN,
    CENTRE_ROW,
    MAP_COLUMNS,
    MAP_ROWS,
    STRUCTURES,
    VIEW_COLUMNS,
    VIEW_ROWS,
    Action,
    Floats,
    Kind,
    Outcome,
)
from moba_lanepush.render import theme
from moba_lanepush.render.grids import cell_rect, draw_floor, draw_objects
from moba_lanepush.render.theme import write
from moba_lanepush.render.tiles import figure
from moba_lanepush.tasks.rules import Rules, RulesLike, as_rules

Picture: TypeAlias = NDArray[np.uint8]

CELL, MARGIN = 40, 16
CELL_SIZES = (4, 256)
WIDTH, HEIGHT = 1008, 576  # multiples of 16, as video codecs want
_MAP = pygame.Rect(MARGIN, 40, MAP_COLUMNS * CELL, MAP_ROWS * CELL)
_FRAME = pygame.Rect(_MAP.right + MARGIN, _MAP.top, VIEW_COLUMNS * CELL, VIEW_ROWS * CELL)
_ENDINGS = {
    Outcome.STRUCTURE_FELL: "The structure fell: attackers win",
    Outcome.ATTACKERS_DEAD: "The attackers are dead: defenders win",
}
_LEGEND_ICON = 26


def as_picture(surface: pygame.Surface) -> Picture:
    """Return a copy of a surface's pixels."""
    picture = np.empty((surface.height, surface.width, 3), np.uint8)
    pygame.image.frombuffer(picture.data, surface.size, "RGB").blit(surface)  # `tobytes` is slower
    return picture


def draw_frame(surface: pygame.Surface, area: pygame.Rect, frame: Floats, rules: Rules) -> None:
    """Draw a frame over the area."""
    draw_floor(surface, area, area.width // VIEW_COLUMNS)
    draw_objects(surface, area, frame, rules)


def render_frame(frame: ArrayLike, cell_size: int = CELL, rules: RulesLike = None) -> Picture:
    """Draw one stored or decoded (7, 9, 5) frame. `rules` says what full health is."""
    cells, size = as_frames(frame), whole_number("cell_size", cell_size, *CELL_SIZES)
    if cells.ndim != 3:
        raise ValueError(f"render_frame draws one frame, not a batch of shape {cells.shape}")
    if not np.isfinite(cells).all():
        raise ValueError("the frame holds NaN or infinity")
    surface = pygame.Surface((VIEW_COLUMNS * size, VIEW_ROWS * size))
    draw_frame(surface, surface.get_rect(), cells, as_rules(rules))
    return as_picture(surface)


def _on_map(cell: int) -> pygame.Rect:
    return cell_rect(_MAP, CELL, row_of(cell), column_of(cell))


def _draw_beneath(surface: pygame.Surface, units: NDArray[np.void], game: Game) -> None:
    for cell in units["cell"][units["health"] > 0].tolist():
        surface.blit(figure(Kind(game["ground"][cell]), 0, 0, False, CELL), _on_map(cell))


def _draw_hits(surface: pygame.Surface, units: NDArray[np.void], game: Game) -> None:
    """Draw the last tick: a line for each hit or heal, and each unit's change in health."""
    for unit in units[units["action"] >= Action.ATTACK_UNIT]:
        target = units[game["occupant"][unit["target"]]]  # it may have moved on since
        start, end = _on_map(int(unit["cell"])).center, _on_map(int(target["cell"])).center
        colour = theme.WHITE if unit["action"] == Action.USE else theme.TEAMS[unit["team"]]
        path = pygame.Vector2(end) - start
        if path:
            clearance = path.normalize() * CELL * 0.4
            tail, tip = start + clearance, end - clearance
            for shade, width in ((theme.INK, 6), (colour, 3)):
                pygame.draw.line(surface, shade, tail, tip, width)
                pygame.draw.circle(surface, shade, tip, width + 1)
    for unit in units[units["change"] != 0]:
        digits = theme.lettering(f"{unit['change']:+d}", 20, theme.INK)
        place = digits.get_rect(midbottom=_on_map(int(unit["cell"])).midtop).move(0, 3)
        pygame.draw.rect(surface, theme.WHITE, place.inflate(4, 0), border_radius=4)
        surface.blit(digits, place)


def _mark_view(surface: pygame.Surface, cell: int) -> None:
    view = _on_map(cell).inflate(2 * CENTRE_COLUMN * CELL, 2 * CENTRE_ROW * CELL).clip(_MAP)
    lit = surface.subsurface(view).copy()
    surface.fill((175, 175, 175), _MAP, pygame.BLEND_RGB_MULT)
    surface.blit(lit, view)
    pygame.draw.rect(surface, theme.WHITE, view, 2)
    pygame.draw.rect(surface, theme.WHITE, _on_map(cell).inflate(4, 4), 2, border_radius=6)


def _draw_legend(surface: pygame.Surface, team: int, top: int) -> None:
    kinds = [*AVATARS, *STRUCTURES, *(kind for kind in Kind if Kind.VOID < kind <= Kind.CREEP)]
    for index, kind in enumerate(kinds):
        column, row = divmod(index, 5)
        corner = (_FRAME.left + column * 116, top + row * (_LEGEND_ICON + 4))
        icon = surface.blit(figure(kind, team, 0, False, _LEGEND_ICON), corner)
        name = "breakable" if kind == Kind.BREAKABLE_WALL else kind.name.lower()
        write(surface, name, 20, theme.MUTED, midleft=(icon.right + 6, icon.centery))


def _draw_status(surface: pygame.Surface, game: Game, agent: np.void, rules: Rules) -> None:
    attacking = int(game["attacking_team"])
    right = write(surface, f"Tick {game['tick']}", 26, theme.WHITE, topleft=(MARGIN, 12)).right
    for team, role, x in ((attacking, "attackers", 120), (3 - attacking, "defenders", 236)):
        icon = surface.blit(figure(Kind.CREEP, team, 0, False, 30), (max(x, right), 6))
        write(surface, role, 22, theme.TEAMS[team], midleft=(icon.right, 21))
    write(surface, "What the agent sees", 26, theme.WHITE, topleft=(_FRAME.left, 12))
    kind, level = Kind(agent["kind"]), int(agent["level"])
    lines = (
        f"{kind.name.capitalize()}, level {level}, health {agent['health']}"
        f"/{rules.health(kind, level)}{', has the key' if agent['has_key'] else ''}",
        f"Last action: {Action(agent['action']).name.lower().replace('_', ' ')}",
    )
    for index, line in enumerate(lines):
        write(
            surface, line, 22, theme.WHITE, topleft=(_FRAME.left, _FRAME.bottom + 12 + 24 * index)
        )
    ending = _ENDINGS.get(Outcome(game["outcome"]), "" if agent["health"] else "The agent died")
    if ending:
        banner = theme.lettering(ending, 34, theme.INK)
        place = banner.get_rect(midbottom=(_MAP.centerx, _MAP.bottom - 14))
        pygame.draw.rect(surface, theme.WHITE, place.inflate(24, 14), border_radius=8)
        surface.blit(banner, place)


def followed_seat(batch: GameBatch, index: int) -> int:
    """Return the column of a game's first living agent, or of the first if all are dead."""
    game = batch.games[index]
    units = dict(enumerate(game["seats"][batch.seats]))
    present = [column for column, unit in units.items() if unit != NOBODY]
    return next((c for c in present if game["units"][units[c]]["health"]), present[0])


def render_game(batch: GameBatch, index: int, rules: Rules) -> Picture:
    """Draw a game's map, with an agent's view marked on it, beside that agent's frame."""
    game, seats = batch.games[index], batch.seats.tolist()
    whole, frames = batch.inspect(index)
    column = followed_seat(batch, index)
    agent, units = game["units"][game["seats"][seats[column]]], game["units"][: game["unit_count"]]
    surface = pygame.Surface((WIDTH, HEIGHT))
    surface.fill(theme.PAPER)
    draw_floor(surface, _MAP, CELL)
    _draw_beneath(surface, units, game)
    draw_objects(surface, _MAP, whole, rules)
    _mark_view(surface, int(agent["cell"]))
    _draw_hits(surface, units, game)
    draw_frame(surface, _FRAME, frames[column], rules)
    pygame.draw.rect(surface, theme.WHITE, _FRAME, 2)
    _draw_status(surface, game, agent, rules)
    _draw_legend(surface, int(agent["team"]), _MAP.bottom - 5 * (_LEGEND_ICON + 4) + 4)
    return as_picture(surface)


def with_caption(picture: Picture, text: str) -> Picture:
    """Return the picture with a line of text beneath it."""
    strip = pygame.Surface((picture.shape[1], 32))
    strip.fill(theme.PAPER)
    write(strip, text, 22, theme.WHITE, midleft=(MARGIN, 10))
    return np.vstack([picture, as_picture(strip)])

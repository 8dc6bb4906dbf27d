"""The map of a game: its lanes and goals, the last tick's blows, and above all these the units."""

import functools
import math
from typing import Any

import numpy as np
import pygame

from moba_lanepush.engine.cells import ROW_STRIDE, cell_at, column_of, row_of
from moba_lanepush.engine.goals import HOME_RADIUS
from moba_lanepush.engine.state import Game, Unit
from moba_lanepush.engine.vocabulary import (
    CENTRE_COLUMN,
    CENTRE_ROW,
    MAP_COLUMNS,
    MAP_ROWS,
    NEUTRAL,
    Action,
    Floats,
    Goal,
    Kind,
)
from moba_lanepush.render.grids import cell_rect, draw_grid, draw_objects
from moba_lanepush.render.pictures import CELL, MARGIN
from moba_lanepush.render.theme import Theme, write
from moba_lanepush.render.tiles import figure
from moba_lanepush.tasks.rules import Rules

MAP = pygame.Rect(MARGIN, 40, MAP_COLUMNS * CELL, MAP_ROWS * CELL)
# A structure's cell and team, how far it shoots, and whether its team must reach it.
type _Site = tuple[int, int, int, bool]
_LANE_WIDTH = 2.6 * CELL


def _on_map(cell: int, radius: int = 0) -> pygame.Rect:
    square = cell_rect(MAP, CELL, row_of(cell), column_of(cell))
    return square.inflate(2 * radius * CELL, 2 * radius * CELL).clip(MAP)


def _lanes(game: Game, structures: list[Any]) -> tuple[tuple[int, int], ...]:
    """Return the ends of each way that creeps march: from a base or a spawner to its target."""
    starts = [(cell, team) for cell, team, kind, _ in structures if kind == Kind.BASE]
    spawners = game["plan"]["spawners"][: game["plan"]["spawner_count"] * game["is_extended"]]
    waves = spawners[["team", "top", "bottom", "left", "right"]].tolist()
    if not any(team != NEUTRAL for team, *_ in waves):
        return ()
    for team, top, bottom, left, right in waves:
        if team != NEUTRAL and team not in (owner for _, owner in starts):
            starts.append((cell_at((top + bottom) // 2, (left + right) // 2), team))
    lanes = []
    for start, team in starts:
        targets = [cell for cell, owner, *_ in structures if owner != team]
        place = divmod(start, ROW_STRIDE)
        if targets:
            lanes.append(
                (start, min(targets, key=lambda c: math.dist(divmod(c, ROW_STRIDE), place)))
            )
    return tuple(lanes)


@functools.lru_cache(maxsize=32)
def _terrain(
    lanes: tuple[tuple[int, int], ...], sites: tuple[_Site, ...], theme: Theme
) -> tuple[pygame.Surface, pygame.Surface]:
    """Return the floor as the agent sees it, and shaded. It changes only when a structure falls."""
    lit = pygame.Surface((MAP.right, MAP.bottom))
    lit.fill(theme.floor)
    for ends in lanes:
        start, end = (pygame.Vector2(_on_map(cell).center) for cell in ends)
        for share in np.linspace(0, 1, 60).tolist():
            pygame.draw.circle(lit, theme.lane, start.lerp(end, share), _LANE_WIDTH / 2)
    for cell, team, _, is_home in sites:
        if is_home:
            lit.fill(
                pygame.Color(theme.floor).lerp(theme.teams[team], 0.4), _on_map(cell, HOME_RADIUS)
            )
    draw_grid(lit, MAP, CELL, theme)
    for cell, team, shoots, _ in sites:
        if shoots:
            rim = pygame.Color(theme.floor).lerp(theme.teams[team], 0.55)
            pygame.draw.rect(lit, rim, _on_map(cell, shoots), 2, border_radius=8)
    shaded = lit.copy()
    shaded.fill((theme.shade,) * 3, MAP, pygame.BLEND_RGB_MULT)
    return lit, shaded


def _draw_terrain(
    surface: pygame.Surface, game: Game, view: Any, rules: Rules, theme: Theme
) -> None:
    units = game["units"][: game["unit_count"]]
    structures = units[units["kind"] >= Kind.TOWER][["cell", "team", "kind", "health"]].tolist()
    sites = tuple(
        (cell, team, rules.range(Kind(kind)), game["goals"][team] == Goal.REACH)
        for cell, team, kind, health in structures
        if health
    )
    lanes = _lanes(game, structures)
    if not lanes and game["is_lane_push"]:  # from the far side to each structure
        far = {
            cell: cell_at(MAP_ROWS // 2, (MAP_COLUMNS - 1) * (column_of(cell) < 7))
            for cell, *_ in structures
        }
        lanes = tuple(
            (far[cell], cell) for cell, team, *_ in structures if team != game["attacking_team"]
        )
    lit, shaded = _terrain(lanes, sites, theme)
    surface.blit(shaded, MAP, MAP)
    if view:
        surface.blit(lit, view, view)
        pygame.draw.rect(surface, theme.text, view, 2)


def _draw_blows(surface: pygame.Surface, units: Any, theme: Theme) -> None:
    """Tint each cell whose unit was hurt, and draw a line for each hit or heal."""
    for cell in units["cell"][units["change"] < 0].tolist():
        surface.fill(theme.wound, _on_map(cell).inflate(-2, -2))
    acting = units[units["action"] >= Action.ATTACK_UNIT][["cell", "victim", "team", "action"]]
    for cell, victim, team, action in acting.tolist():
        start, end = _on_map(cell).center, _on_map(int(units["cell"][victim])).center
        pygame.draw.line(
            surface, theme.text if action == Action.USE else theme.teams[team], start, end, 4
        )


def _draw_waiting(surface: pygame.Surface, game: Game, whole: Floats, theme: Theme) -> None:
    """Count down, where each fallen avatar will come back, if nothing else is there."""
    for seat, index in enumerate(game["seats"].tolist()):
        unit, home = game["units"][index], int(game["homes"][seat])
        if index >= 0 and not unit["health"] and not whole[row_of(home), column_of(home), 0]:
            centre, colour = _on_map(home).center, theme.teams[unit["team"]]
            pygame.draw.circle(surface, colour, centre, CELL * 0.42, 2)
            write(surface, str(game["respawn_at"][seat] - game["tick"]), 22, colour, center=centre)


def draw_field(
    surface: pygame.Surface, game: Game, whole: Floats, agent: Unit, rules: Rules, theme: Theme
) -> None:
    """Draw the map, lit where the agent looks."""
    units, here = game["units"][: game["unit_count"]], _on_map(int(agent["cell"]))
    waits = game["is_extended"] and game["plan"]["first_respawn"] > 0
    view = here.inflate(2 * CENTRE_COLUMN * CELL, 2 * CENTRE_ROW * CELL).clip(MAP)
    _draw_terrain(surface, game, None if waits and not agent["health"] else view, rules, theme)
    _draw_blows(surface, units, theme)
    for cell in units["cell"][units["health"] > 0].tolist():
        if ground := game["ground"][cell]:
            surface.blit(figure(Kind(ground), 0, 0, False, CELL, theme), _on_map(cell))
    if agent["health"]:
        pygame.draw.rect(surface, theme.text, here.inflate(4, 4), 3, 6)
    if waits:
        _draw_waiting(surface, game, whole, theme)
    draw_objects(surface, MAP, whole, rules, theme)

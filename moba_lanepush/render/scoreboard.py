"""What stands beside the map: the clock, the score, each side's goal and avatars, the legend."""

import functools

import pygame

from moba_lanepush.engine.goals import ATTACKERS_WON, DEFENDERS_WON
from moba_lanepush.engine.records import Setup
from moba_lanepush.engine.state import NOBODY, Game, Unit, other_team
from moba_lanepush.engine.vocabulary import AVATARS, STRUCTURES, Action, Goal, Kind, Outcome, Term
from moba_lanepush.render.theme import Theme, lettering, write
from moba_lanepush.render.tiles import draw_health, figure, health_track
from moba_lanepush.tasks.rules import Rules

_GOALS = {
    Goal.NONE: "",
    Goal.DESTROY: "destroy a structure",
    Goal.RAZE: "destroy all structures",
    Goal.KILL: "kill every avatar",
    Goal.REACH: "reach their tower",
    Goal.CLEAR: "clear the camps",
    Goal.OUTLAST: "hold out",
    Goal.LAST_HITS: "most last hits",
    Goal.LEVELS: "most adrenaline",
}
_SCORES = {Goal.LAST_HITS: (Term.LAST_HIT, "last hits"), Goal.LEVELS: (Term.ADRENALINE, "levels")}
_ICON, _LEGEND_ICON, _LINE = 32, 20, 21
_ENDLESS = 2**40


def _sides(game: Game) -> dict[str, int]:
    attackers = int(game["attacking_team"])
    return {"Attackers": attackers, "Defenders": other_team(attackers)}


def _limit(game: Game, setup: Setup) -> int:
    return int(min(game["tick_limit"], setup["tick_limit"]) or setup["usual_limit"])


def _avatars(game: Game, team: int) -> list[tuple[int, Unit]]:
    seated = [(seat, game["units"][i]) for seat, i in enumerate(game["seats"]) if i != NOBODY]
    return [(seat, unit) for seat, unit in seated if unit["team"] == team]


def _score(game: Game, team: int) -> tuple[int, str]:
    """Return what the team's goal counts; where that is nothing, its foes' deaths."""
    if (goal := Goal(game["goals"][team])) in _SCORES:
        term, name = _SCORES[goal]
        return sum(game["totals"][seat, term] for seat, _ in _avatars(game, team)), name
    foes = _avatars(game, other_team(team))
    if game["is_extended"]:
        return sum(game["totals"][seat, Term.DEATH] for seat, _ in foes), "kills"
    return sum(not unit["health"] for _, unit in foes), "kills"


def draw_header(
    surface: pygame.Surface, area: pygame.Rect, game: Game, setup: Setup, theme: Theme
) -> None:
    """Draw the clock and the score, above a bar of the time that has passed."""
    tick, limit, plan = int(game["tick"]), _limit(game, setup), game["plan"]
    clock = write(surface, f"Tick {tick}", 26, theme.text, topleft=(area.left, 10))
    if limit < _ENDLESS:
        late = game["is_extended"] and plan["overtime_damage"] and tick >= plan["overtime"]
        words = f" of {limit}{', overtime' if late else ''}"
        write(surface, words, 26, theme.muted, topleft=clock.topright)
        surface.fill(theme.grid, (area.left, area.bottom - 6, area.width, 3))
        surface.fill(theme.text, (area.left, area.bottom - 6, area.width * tick // limit, 3))
    if game["goals"][_sides(game)["Defenders"]] == Goal.NONE:
        units = game["units"][: game["unit_count"]]
        left = ((units["team"] == 0) & (units["health"] > 0)).sum()
        write(surface, f"{left} neutral creeps left", 26, theme.text, topright=(area.right, 10))
        return
    right = area.right
    for team in reversed(_sides(game).values()):
        points, name = _score(game, team)
        right = write(surface, str(points), 30, theme.teams[team], topright=(right, 8)).left - 8
        between = ":" if team != game["attacking_team"] else name.capitalize()
        right = write(surface, between, 26, theme.muted, topright=(right, 10)).left - 8


def _ending(game: Game, setup: Setup, agent: Unit) -> str:
    verdicts = {ATTACKERS_WON: "The attackers win", DEFENDERS_WON: "The defenders win"}
    if game["outcome"] != Outcome.UNDECIDED:
        return verdicts.get(int(game["outcome"]), "A draw")
    if game["tick"] >= _limit(game, setup):
        return "Time is up: nobody wins"
    if agent["health"]:
        return ""
    if game["is_extended"] and game["plan"]["first_respawn"]:
        return f"The agent respawns in {game['respawn_at'][agent['seat']] - game['tick']}"
    return "The agent died"


def _draw_side(
    surface: pygame.Surface, row: pygame.Rect, game: Game, team: int, rules: Rules, theme: Theme
) -> None:
    """Draw a side's avatars at the right: each with its health, or faded with its wait."""
    for rank, (seat, unit) in enumerate(reversed(_avatars(game, team))):
        kind, level = Kind(unit["kind"]), int(unit["level"])
        place = pygame.Rect(row.right - (rank + 1) * (_ICON + 2), row.top, _ICON, _ICON)
        surface.blit(figure(kind, team, level, bool(unit["has_key"]), _ICON, theme), place)
        if unit["health"]:
            share = unit["health"] / rules.health(kind, level)
            draw_health(surface, place, max(round(health_track(_ICON).width * share), 1), theme)
            continue
        (veil := pygame.Surface(place.size)).fill(theme.paper)
        veil.set_alpha(205)
        surface.blit(veil, place)
        waits = game["is_extended"] and game["plan"]["first_respawn"]
        mark = str(game["respawn_at"][seat] - game["tick"]) if waits else "×"
        write(surface, mark, 26, theme.text, center=place.center)


@functools.lru_cache(maxsize=8)
def _legend(width: int, team: int, theme: Theme) -> pygame.Surface:
    legend = pygame.Surface((width, 5 * _LINE))
    legend.fill(theme.paper)
    kinds = [*AVATARS, *STRUCTURES, *(kind for kind in Kind if Kind.VOID < kind <= Kind.CREEP)]
    for index, kind in enumerate(kinds):
        column, row = divmod(index, 5)
        icon = figure(kind, team, 0, False, _LEGEND_ICON, theme)
        place = legend.blit(icon, (column * width // 3, row * _LINE))
        name = "breakable" if kind == Kind.BREAKABLE_WALL else kind.name.lower()
        write(legend, name, 20, theme.muted, midleft=(place.right + 6, place.centery))
    return legend


def draw_panel(
    surface: pygame.Surface,
    area: pygame.Rect,
    game: Game,
    setup: Setup,
    agent: Unit,
    rules: Rules,
    theme: Theme,
) -> None:
    """Draw how the agent is, or how the game ended; each side's goal and avatars; the legend."""
    kind, level, change = Kind(agent["kind"]), int(agent["level"]), int(agent["change"])
    if ending := _ending(game, setup, agent):
        banner = pygame.Rect(area.topleft, (area.width, 2 * _LINE))
        pygame.draw.rect(surface, theme.text, banner, border_radius=8)
        words = lettering(ending, 30, theme.paper)
        surface.blit(words, words.get_rect(center=banner.center))
    else:
        health = (
            f"health {agent['health']}/{rules.health(kind, level)}{f' ({change:+})' * bool(change)}"
        )
        action = Action(agent["action"]).name.lower().replace("_", " ")
        lines = (
            f"{kind.name.capitalize()}, level {level}, {health}",
            f"Last action: {action}{', with the key' if agent['has_key'] else ''}",
        )
        for index, line in enumerate(lines):
            write(surface, line, 22, theme.text, topleft=(area.left, area.top + 3 + _LINE * index))
    for index, (name, team) in enumerate(_sides(game).items()):
        row = pygame.Rect(area.left, area.top + 49 + index * (_ICON + 5), area.width, _ICON)
        if goal := _GOALS[Goal(game["goals"][team])]:
            whose = f"{name}{' (the agent)' * bool(team == agent['team'])}"
            write(surface, whose, 22, theme.teams[team], topleft=row.topleft)
            write(surface, f"Goal: {goal}", 20, theme.muted, topleft=(row.left, row.top + 17))
        _draw_side(surface, row, game, team, rules, theme)
    legend = _legend(area.width, int(agent["team"]), theme)
    surface.blit(legend, legend.get_rect(bottomleft=area.bottomleft))

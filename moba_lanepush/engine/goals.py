"""Who has won."""

from moba_lanepush.engine.bitset import is_empty
from moba_lanepush.engine.cells import intersects, within
from moba_lanepush.engine.state import (
    NOBODY,
    SEAT_COUNT,
    Game,
    avatars,
    goal_of,
    is_structure,
    other_team,
    structures,
    team_cells,
)
from moba_lanepush.engine.vocabulary import NEUTRAL, Goal, Outcome, Term
from moba_lanepush.jit import inlined, kernel

# Whatever the goals, a game's record names its winner by the lane push's outcomes.
ATTACKERS_WON, DEFENDERS_WON = Outcome.STRUCTURE_FELL.value, Outcome.ATTACKERS_DEAD.value
HOME_RADIUS = 1


@inlined
def has_won(game: Game, team: int) -> bool:
    return bool(game.outcome == (ATTACKERS_WON if team == game.attacking_team else DEFENDERS_WON))


@inlined
def _lost_a_structure(game: Game, team: int) -> bool:
    lost = False
    for index in range(game.unit_count):
        unit = game.units[index]
        lost |= is_structure(unit.kind) and unit.health == 0 and unit.team == team
    return lost


@inlined
def judge_lane_push(game: Game) -> None:
    if not intersects(avatars(game), team_cells(game, game.attacking_team)):
        game.outcome = DEFENDERS_WON
    if _lost_a_structure(game, other_team(game.attacking_team)):
        game.outcome = ATTACKERS_WON


@kernel
def team_total(game: Game, team: int, term: Term) -> int:
    total = 0
    for seat in range(SEAT_COUNT):
        if game.seats[seat] != NOBODY and game.units[game.seats[seat]].team == team:
            total += game.totals[seat, term.value]
    return total


@kernel
def _is_home(game: Game, team: int) -> bool:
    for index in range(game.unit_count):
        unit = game.units[index]
        stands = is_structure(unit.kind) and unit.team == team and unit.health > 0
        if stands and intersects(
            within(unit.cell, HOME_RADIUS), avatars(game) & team_cells(game, team)
        ):
            return True
    return False


@kernel
def _is_met(game: Game, team: int) -> bool:
    """Has the team met its goal? `outlast` is met by what the other team fails to do."""
    goal, enemy = goal_of(game, team), other_team(team)
    if goal == Goal.DESTROY:
        return _lost_a_structure(game, enemy)
    if goal == Goal.RAZE:
        return not intersects(structures(game), team_cells(game, enemy))
    if goal == Goal.KILL:
        return not intersects(avatars(game), team_cells(game, enemy))
    if goal == Goal.REACH:
        return _is_home(game, team)
    if goal == Goal.CLEAR:
        return is_empty(team_cells(game, NEUTRAL)) and intersects(
            avatars(game), team_cells(game, team)
        )
    if (goal == Goal.LAST_HITS or goal == Goal.LEVELS) and game.tick == game.tick_limit:
        term = Term.LAST_HIT if goal == Goal.LAST_HITS else Term.ADRENALINE
        return team_total(game, team, term) > team_total(game, enemy, term)
    return False


@kernel
def judge(game: Game) -> None:
    """Decide a game with goals of its own. Goals that are met in the same tick give a draw."""
    attackers, defenders = game.attacking_team, other_team(game.attacking_team)
    attacked, defended = _is_met(game, attackers), _is_met(game, defenders)
    attackers_goal, defenders_goal = goal_of(game, attackers), goal_of(game, defenders)
    is_judged = game.tick == game.tick_limit and max(attackers_goal, defenders_goal) >= Goal.OUTLAST
    if is_judged and not attacked and not defended:
        attacked, defended = attackers_goal == Goal.OUTLAST, defenders_goal == Goal.OUTLAST
    if attacked != defended:
        game.outcome = ATTACKERS_WON if attacked else DEFENDERS_WON
    elif attacked or is_judged:
        game.outcome = Outcome.DRAWN.value

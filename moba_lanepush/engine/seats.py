"""The seats that the caller plays: how their games start and end, and what they see and earn.

Arrays here have a slot for each of those seats, game after game.
"""

from typing import Any

from moba_lanepush.engine.frames import clear, write_frame
from moba_lanepush.engine.generator import draw_layout, try_map
from moba_lanepush.engine.goals import has_won
from moba_lanepush.engine.records import Setup
from moba_lanepush.engine.rewards import collect_reward, progress
from moba_lanepush.engine.rng import draw_between, open_game, scramble
from moba_lanepush.engine.state import NOBODY, Game, Unit, extend, other_team, respawns
from moba_lanepush.engine.tick import tick
from moba_lanepush.engine.vocabulary import MAX_AVATARS, Outcome
from moba_lanepush.jit import inlined, kernel


@inlined
def avatar_in(game: Game, seat: int) -> Unit:
    return game.units[game.seats[seat]]


@inlined
def is_alive(game: Game, seat: int) -> bool:
    return bool(game.seats[seat] != NOBODY and avatar_in(game, seat).health > 0)


@inlined
def is_in_play(game: Game, seat: int) -> bool:
    """Is the seat's avatar alive, or waiting to respawn?"""
    return is_alive(game, seat) or (game.seats[seat] != NOBODY and respawns(game))


@inlined
def is_late(game: Game, setup: Setup) -> bool:
    """Has the game run out of time, and not been judged for that?"""
    if game.tick_limit == 0:
        return bool(game.tick >= setup.usual_limit)
    undecided = game.outcome == Outcome.UNDECIDED
    return bool(undecided and game.tick >= min(game.tick_limit, setup.tick_limit))


@inlined
def _living(game: Game, setup: Setup) -> int:
    """Return a bit for each of the caller's seats whose avatar is in play."""
    living = 0
    for column in range(setup.seat_count):
        living |= is_in_play(game, setup.seats[column]) << column
    return living


@inlined
def is_over(game: Game, setup: Setup) -> bool:
    decided = game.outcome != Outcome.UNDECIDED
    return bool(decided or is_late(game, setup) or _living(game, setup) == 0)


@inlined
def _outcome(game: Game, setup: Setup, living: int, column: int) -> int:
    """Return the game's outcome, or `AGENT_DIED` if it goes on without this seat or its team."""
    if game.outcome != Outcome.UNDECIDED:
        if (
            game.is_lane_push and game.first_team == game.attacking_team
        ) or game.outcome == Outcome.DRAWN:
            return int(game.outcome)
        team = game.first_team if setup.seats[column] < MAX_AVATARS else other_team(game.first_team)
        return Outcome.WON.value if has_won(game, team) else Outcome.LOST.value
    plays_on = living if setup.shared else living >> column & 1
    return Outcome.UNDECIDED.value if plays_on else Outcome.AGENT_DIED.value


@inlined
def observe(game: Game, setup: Setup, first: int, frames: Any, outcomes: Any) -> None:
    """Fill the game's slots. A dead avatar that waits, to respawn or for its team, sees nothing."""
    living = _living(game, setup)
    for column in range(setup.seat_count):
        seat = setup.seats[column]
        outcomes[first + column] = _outcome(game, setup, living, column)
        looks_on = game.seats[seat] != NOBODY and not setup.shared and not respawns(game)
        if looks_on or is_alive(game, seat):
            write_frame(game, avatar_in(game, seat), frames[first + column])
        else:
            clear(frames[first + column])


@kernel
def _take_seats(game: Game, setup: Setup) -> bool:
    """Hand the seats' avatars over; a map with nobody to hand over is of no use."""
    seated = setup.seat_count == 0
    for column in range(setup.seat_count):
        if game.seats[setup.seats[column]] != NOBODY:
            unit = avatar_in(game, setup.seats[column])
            unit.seated = seated = True
            game.progress[unit.seat] = progress(game, setup.rules, unit)
    return bool(seated)


@kernel
def _find_map(game: Game, setup: Setup, layouts: Any) -> bool:
    layout = draw_layout(game, layouts)
    for _ in range(setup.attempts):
        if try_map(game, setup.rules, layout, setup.seat_count > 0) and _take_seats(game, setup):
            return True
    return False


@kernel
def start(game: Game, setup: Setup, layouts: Any) -> bool:
    """Start the game anew; return whether it found a map. A set's map n is that of seed n."""
    open_game(game)
    if setup.num_maps == 0:
        return _find_map(game, setup, layouts)
    number = setup.start_map + draw_between(game, 0, setup.num_maps - 1)
    own_stream, game.stream = game.stream, scramble(number)
    found = _find_map(game, setup, layouts)
    game.stream = own_stream
    return found


@inlined
def _share_rewards(game: Game, setup: Setup, first: int, rewards: Any) -> None:
    """Give each seat its side's mean: paid singly, avatars leave the risks to each other."""
    attackers = defenders = 0
    attackers_total = defenders_total = 0.0
    for column in range(setup.seat_count):
        seat, earned = setup.seats[column], rewards[first + column]
        present = game.seats[seat] != NOBODY
        if seat < MAX_AVATARS:
            attackers, attackers_total = attackers + present, attackers_total + earned
        else:
            defenders, defenders_total = defenders + present, defenders_total + earned
    for column in range(setup.seat_count):
        attacking = setup.seats[column] < MAX_AVATARS
        total, count = (attackers_total, attackers) if attacking else (defenders_total, defenders)
        rewards[first + column] = total / max(count, 1)


@inlined
def play_tick(game: Game, setup: Setup, first: int, actions: Any, rewards: Any) -> None:
    """Play a tick of a game that is not over. A team's dead are paid until their team ends."""
    before = _living(game, setup)
    for column in range(setup.seat_count):
        if before >> column & 1:
            avatar_in(game, setup.seats[column]).action = actions[first + column]
    if setup.counts and not game.is_extended:
        extend(game, setup.no_plan)
    tick(game, setup)
    living = _living(game, setup)
    for column in range(setup.seat_count):
        seat = setup.seats[column]
        is_out = _outcome(game, setup, living, column) == Outcome.AGENT_DIED
        if before >> column & 1 or (setup.shared and game.seats[seat] != NOBODY):
            rewards[first + column] = collect_reward(game, setup, avatar_in(game, seat), is_out)
    if setup.shared:
        _share_rewards(game, setup, first, rewards)

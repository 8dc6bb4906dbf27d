"""The compiled functions that Python calls. Each loops over a batch of games.

`setups` holds the batch's one setup. Where a kernel takes `seats`, its arrays have a column for
each; elsewhere they have a slot for each of the caller's seats, game after game.
"""

from typing import Any

from moba_lanepush.engine.actions import as_seen, is_legal
from moba_lanepush.engine.bots import avatar_action
from moba_lanepush.engine.events import note_events
from moba_lanepush.engine.frames import clear, write_frame, write_map
from moba_lanepush.engine.generator import annotate, draw_layout, try_map
from moba_lanepush.engine.intrinsics import prefetch
from moba_lanepush.engine.rng import keyed_fraction, seed_game
from moba_lanepush.engine.seats import (
    avatar_in,
    is_alive,
    is_in_play,
    is_late,
    is_over,
    observe,
    play_tick,
    start,
)
from moba_lanepush.engine.state import OFFSETS, UNIT, bench_of, is_avatar
from moba_lanepush.engine.vocabulary import ACTION_COUNT, Action, Outcome
from moba_lanepush.jit import entry_kernel, kernel

OUTSIDE = -1  # in place of a bot: a policy that Python runs
_USUAL_BYTES = OFFSETS["units"] + 10 * UNIT.itemsize  # of a game: a large batch outgrows the cache


@entry_kernel
def seed_games(games: Any, chosen: Any, seeds: Any) -> None:
    for index in range(len(games)):
        if chosen[index]:
            seed_game(games[index], seeds[index])


@entry_kernel
def start_games(games: Any, setups: Any, layouts: Any, chosen: Any) -> bool:
    """Start the chosen games anew; return whether each found a map."""
    for index in range(len(games)):
        if chosen[index] and not start(games[index], setups[0], layouts):
            return False
    return True


@entry_kernel
def observe_games(games: Any, setups: Any, chosen: Any, frames: Any, outcomes: Any) -> None:
    for index in range(len(games)):
        if chosen[index]:
            observe(games[index], setups[0], index * setups[0].seat_count, frames, outcomes)


@kernel
def step_span(span: tuple[int, int], games: Any, setups: Any, layouts: Any, slots: Any) -> bool:
    """The one loop: play a tick of each game in play, then observe them all."""
    actions, frames, rewards, outcomes, truncated = slots
    setup, found = setups[0], True
    for index in range(*span):
        game, first = games[index], index * setup.seat_count
        prefetch(games[min(index + 1, len(games) - 1)], _USUAL_BYTES)
        for slot in range(first, first + setup.seat_count):
            rewards[slot] = 0
        if not is_over(game, setup):
            play_tick(game, setup, first, actions, rewards)
        elif setup.autoreset and found:
            found = start(game, setup, layouts)
        observe(game, setup, first, frames, outcomes)
        for slot in range(first, first + setup.seat_count):
            truncated[slot] = is_late(game, setup)
    return found


@entry_kernel
def step_games(games: Any, setups: Any, layouts: Any, *slots: Any) -> bool:
    """Return whether each game that restarted found a map."""
    return step_span((0, len(games)), games, setups, layouts, slots)


@entry_kernel
def write_playing(games: Any, setups: Any, seats: Any, playing: Any) -> None:
    for index in range(len(games)):
        over = is_over(games[index], setups[0])
        for column in range(len(seats)):
            playing[index, column] = not over and is_in_play(games[index], seats[column])


@entry_kernel
def write_frames(games: Any, indices: Any, seats: Any, frames: Any) -> None:
    """Write the frame of each (game, seat) pair; it is blank unless the avatar is alive."""
    for row in range(len(indices)):
        game = games[indices[row]]
        if is_alive(game, seats[row]):
            write_frame(game, avatar_in(game, seats[row]), frames[row])
        else:
            clear(frames[row])


@entry_kernel
def write_draws(games: Any, indices: Any, salts: Any, draws: Any) -> None:
    for row in range(len(indices)):
        for column in range(draws.shape[1]):
            draws[row, column] = keyed_fraction(games[indices[row]], salts[row], column)


@entry_kernel
def hand_over(games: Any, indices: Any, side: int, bots: Any) -> None:
    """Give the side's avatars that have no player yet to a bot, or to `OUTSIDE`."""
    for row in range(len(indices)):
        game = games[indices[row]]
        for index in range(game.unit_count):
            unit = game.units[index]
            if is_avatar(unit.kind) and bench_of(game, unit.team) == side and not unit.seated:
                unit.bot, unit.seated = bots[row], bots[row] == OUTSIDE


@entry_kernel
def write_masks(games: Any, setups: Any, seats: Any, masks: Any) -> None:
    for index in range(len(games)):
        game = games[index]
        for column in range(len(seats)):
            alive, unit = is_alive(game, seats[column]), avatar_in(game, seats[column])
            for action in range(ACTION_COUNT):
                masks[index, column, action] = (
                    is_legal(game, setups[0].rules, unit, as_seen(game, unit, action))
                    if alive
                    else action == Action.WAIT
                )


@entry_kernel
def write_bot_actions(games: Any, setups: Any, seats: Any, bot: int, actions: Any) -> None:
    for index in range(len(games)):
        game = games[index]
        for column in range(len(seats)):
            actions[index, column] = Action.WAIT.value
            if game.outcome == Outcome.UNDECIDED and is_alive(game, seats[column]):
                unit = avatar_in(game, seats[column])
                actions[index, column] = as_seen(
                    game, unit, avatar_action(game, setups[0].rules, unit, bot)
                )


@entry_kernel
def write_events(games: Any, setups: Any, rows: Any) -> int:
    """Write every game's events of the last tick; return how many there are."""
    row = 0
    for index in range(len(games)):
        first, row = row, note_events(games[index], setups[0], rows, row)
        for written in range(first, row):
            rows[written].game = index
    return row


@entry_kernel
def write_maps(games: Any, maps: Any) -> None:
    for index in range(len(games)):
        write_map(games[index], maps[index])


@entry_kernel
def write_opening_frames(
    games: Any, setups: Any, layouts: Any, annotations: int, frames: Any
) -> int:
    """Fill `frames` with every avatar's view of new maps; return how many maps that took."""
    game, rules, written, maps = games[0], setups[0].rules, 0, 0
    while written < len(frames):
        layout = draw_layout(game, layouts)
        while not try_map(game, rules, layout, False):
            pass
        maps += 1
        for annotation in range(annotations):
            if annotation:
                annotate(game, rules, layout)
            for index in range(game.unit_count):
                if is_avatar(game.units[index].kind) and written < len(frames):
                    write_frame(game, game.units[index], frames[written])
                    written += 1
    return maps

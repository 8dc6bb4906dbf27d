"""The compiled functions that Python calls. Each loops over a batch of games.

`seats` lists the seats that take their actions from outside; outputs have a column for each.
"""

from typing import Any

from moba_lanepush.game.actions import is_legal
from moba_lanepush.game.bots import avatar_action
from moba_lanepush.game.chance import scramble
from moba_lanepush.game.frames import clear, write_frame, write_map
from moba_lanepush.game.generator import annotate, draw_layout, try_map
from moba_lanepush.game.jit import entry_kernel, inlined, kernel
from moba_lanepush.game.rewards import collect_reward, outcome_for, progress
from moba_lanepush.game.rules import RulesRecord
from moba_lanepush.game.state import NOBODY, Game, is_avatar
from moba_lanepush.game.tick import tick
from moba_lanepush.game.vocabulary import ACTION_COUNT, Action, Outcome


@inlined
def _is_playing(game: Game, seat: int) -> bool:
    return bool(game.seats[seat] != NOBODY and game.units[game.seats[seat]].health > 0)


@kernel
def _observe(game: Game, seats: Any, frames: Any, outcomes: Any) -> None:
    for column in range(len(seats)):
        if game.seats[seats[column]] == NOBODY:
            clear(frames[column])
            outcomes[column] = Outcome.AGENT_DIED.value
        else:
            unit = game.units[game.seats[seats[column]]]
            write_frame(game, unit, frames[column])
            outcomes[column] = outcome_for(game, unit)


@kernel
def _seat(game: Game, rules: RulesRecord, seats: Any) -> bool:
    """Hand the seats' avatars over; a map with nobody to hand over is of no use."""
    seated = len(seats) == 0
    for column in range(len(seats)):
        if game.seats[seats[column]] != NOBODY:
            unit = game.units[game.seats[seats[column]]]
            unit.seated, unit.progress, seated = True, progress(game, rules, unit), True
    return seated


@entry_kernel
def seed_games(games: Any, chosen: Any, seeds: Any) -> None:
    for index in range(len(games)):
        if chosen[index]:
            games[index].stream = scramble(seeds[index])


@entry_kernel
def start_games(
    games: Any, rules: Any, layouts: Any, seats: Any, chosen: Any, attempts: int
) -> bool:
    """Start the chosen games anew; return whether each found a map within the attempts."""
    for index in range(len(games)):
        if chosen[index]:
            game = games[index]
            layout, left = draw_layout(game, layouts), attempts
            while not (
                try_map(game, rules[0], layout, len(seats) > 0) and _seat(game, rules[0], seats)
            ):
                left -= 1
                if left == 0:
                    return False
    return True


@entry_kernel
def observe_games(games: Any, seats: Any, chosen: Any, frames: Any, outcomes: Any) -> None:
    for index in range(len(games)):
        if chosen[index]:
            _observe(games[index], seats, frames[index], outcomes[index])


@entry_kernel
def step_games(
    games: Any,
    rules: Any,
    seats: Any,
    scheme: int,
    paused: Any,
    actions: Any,
    frames: Any,
    rewards: Any,
    outcomes: Any,
) -> None:
    """Play a tick of every game that is not paused, then observe them all."""
    for index in range(len(games)):
        game = games[index]
        playing = 0  # a bit for each seat whose avatar starts the tick alive
        if not paused[index] and game.outcome == Outcome.UNDECIDED:
            for column in range(len(seats)):
                if _is_playing(game, seats[column]):
                    game.units[game.seats[seats[column]]].action = actions[index, column]
                    playing |= 1 << column
            tick(game, rules[0])
        for column in range(len(seats)):
            rewards[index, column] = 0
            if playing >> column & 1:
                unit = game.units[game.seats[seats[column]]]
                rewards[index, column] = collect_reward(game, rules[0], unit, scheme)
        _observe(game, seats, frames[index], outcomes[index])


@entry_kernel
def start_or_step_games(
    games: Any,
    rules: Any,
    layouts: Any,
    seats: Any,
    scheme: int,
    attempts: int,
    ended: Any,
    actions: Any,
    frames: Any,
    rewards: Any,
    outcomes: Any,
    ticks: Any,
) -> bool:
    """Start the ended games anew and step the others; return whether each found a map."""
    if not start_games(games, rules, layouts, seats, ended, attempts):
        return False
    step_games(games, rules, seats, scheme, ended, actions, frames, rewards, outcomes)
    for index in range(len(games)):
        ticks[index] = games[index].tick
    return True


@entry_kernel
def write_masks(games: Any, rules: Any, seats: Any, masks: Any) -> None:
    for index in range(len(games)):
        game = games[index]
        for column in range(len(seats)):
            playing = _is_playing(game, seats[column])
            unit = game.units[game.seats[seats[column]]]
            for action in range(ACTION_COUNT):
                legal = is_legal(game, rules[0], unit, action) if playing else action == Action.WAIT
                masks[index, column, action] = legal


@entry_kernel
def write_bot_actions(games: Any, rules: Any, seats: Any, bot: int, actions: Any) -> None:
    for index in range(len(games)):
        game = games[index]
        for column in range(len(seats)):
            actions[index, column] = Action.WAIT.value
            if game.outcome == Outcome.UNDECIDED and _is_playing(game, seats[column]):
                unit = game.units[game.seats[seats[column]]]
                actions[index, column] = avatar_action(game, rules[0], unit, bot)


@entry_kernel
def write_maps(games: Any, maps: Any) -> None:
    for index in range(len(games)):
        write_map(games[index], maps[index])


@entry_kernel
def write_opening_frames(
    games: Any, rules: Any, layouts: Any, annotations: int, frames: Any
) -> int:
    """Fill `frames` with every avatar's view of new maps; return how many maps that took."""
    game, written, maps = games[0], 0, 0
    while written < len(frames):
        layout = draw_layout(game, layouts)
        while not try_map(game, rules[0], layout, False):
            pass
        maps += 1
        for annotation in range(annotations):
            if annotation:
                annotate(game, rules[0], layout)
            for index in range(game.unit_count):
                if is_avatar(game.units[index].kind) and written < len(frames):
                    write_frame(game, game.units[index], frames[written])
                    written += 1
    return maps

"""A batch of games, and the only way from Python to the kernels."""

import functools
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moba_lanepush.engine import kernels
from moba_lanepush.engine.events import EVENT, MOST_EVENTS_A_UNIT
from moba_lanepush.engine.state import GAME, OFFSETS, UNIT
from moba_lanepush.engine.threads import Threads
from moba_lanepush.engine.vocabulary import (
    ACTION_COUNT,
    FRAME_SHAPE,
    MAP_SHAPE,
    MAX_AVATARS,
    Flags,
    Floats,
    Integers,
)

type Records = NDArray[np.void]
# Each slot's frame, reward, outcome, and whether its time is up.
type Step = tuple[Floats, NDArray[np.float64], Integers, Flags]

# A scenario is accepted if each trial finds a map quickly; play then allows far more attempts.
_TRIALS, _TRIAL_ATTEMPTS, _PLAY_ATTEMPTS = 8, 2_000, 10_000_000
_UNMET = (
    "the scenario cannot be met: its maps do not fit their regions, leave no way to the key or to "
    f"a goal, meet a goal at once, or give a side no avatar or more than {MAX_AVATARS}. "
    "Widen its regions or place fewer objects"
)
_GAME_BYTES, _UNIT_BYTES, _CHECKSUM_BYTES = GAME.itemsize, UNIT.itemsize, 4
_UNITS, _UNIT_COUNT, _IS_EXTENDED, _EXTENSION, _UNSAVED = (
    OFFSETS[name] for name in ("units", "unit_count", "is_extended", "plan", "own_origin")
)
_FIRST_CHECKSUM = zlib.crc32(str(GAME.descr).encode())  # another version's record fails it too


def _require_maps(setups: Records, layouts: Records) -> None:
    setups, trials, chosen = setups.copy(), np.zeros(_TRIALS, GAME), np.ones(_TRIALS, np.bool_)
    setups["attempts"], setups["num_maps"] = _TRIAL_ATTEMPTS, 0
    kernels.seed_games(trials, chosen, np.arange(_TRIALS, dtype=np.uint64))
    for index in range(len(layouts)):
        if not kernels.start_games(trials, setups, layouts[index : index + 1], chosen):
            raise ValueError(_UNMET)


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content, _FIRST_CHECKSUM).to_bytes(_CHECKSUM_BYTES)


class GameBatch:
    """Games under one setup. A slot is one of the caller's seats in one game."""

    def __init__(self, count: int, setups: Records, layouts: Records, threads: int = 1) -> None:
        self.count, self._thread_count = count, threads
        self._threads = Threads(threads) if threads > 1 else None
        self.configure(setups, layouts)
        self.seats: Integers = setups["seats"][0, : setups["seat_count"][0]].copy()
        self.slot_count = count * len(self.seats)
        self._frames_shape = (self.slot_count, *FRAME_SHAPE)
        self.games = np.zeros(count, GAME)
        self._sound: bytes | None = None
        self.every_game = np.ones(count, np.bool_)

    def configure(self, setups: Records, layouts: Records) -> None:
        """Draw later games from these layouts. The seats must stay the same."""
        _require_maps(setups, layouts)
        self.setups, self._layouts = setups, layouts
        self.setups["attempts"] = _PLAY_ATTEMPTS
        if self._threads is not None:
            self._threads_layouts = np.tile(layouts, (self._thread_count, 1))

    def seed(self, seeds: NDArray[np.uint64], chosen: Flags) -> None:
        """Restart the chosen games' random streams."""
        kernels.seed_games(self.games, chosen, seeds)

    def start(self, chosen: Flags) -> None:
        """Start the chosen games on new maps."""
        if not kernels.start_games(self.games, self.setups, self._layouts, chosen):
            raise ValueError(_UNMET)

    def observe(self) -> tuple[Floats, Integers]:
        """Return every slot's frame and outcome."""
        frames = np.empty(self._frames_shape, np.float32)
        outcomes = np.empty(self.slot_count, np.int64)
        kernels.observe_games(self.games, self.setups, self.every_game, frames, outcomes)
        return frames, outcomes

    def observe_into(self, chosen: Flags, frames: Floats, outcomes: Integers) -> None:
        """Replace the frames and outcomes of the chosen games' slots."""
        kernels.observe_games(self.games, self.setups, chosen, frames, outcomes)

    def step(self, actions: Integers) -> Step:
        """Play a tick, given a checked action for each slot."""
        slots = self.slot_count
        step = (
            np.empty(self._frames_shape, np.float32),
            np.empty(slots),
            np.empty(slots, np.int64),
            np.empty(slots, np.bool_),
        )
        if not (
            kernels.step_games(self.games, self.setups, self._layouts, actions, *step)
            if self._threads is None
            else self._threads.step_games(
                self.games, self.setups, self._threads_layouts, actions, *step
            )
        ):
            raise ValueError(_UNMET)
        return step

    def playing(self, seats: Integers) -> Flags:
        """Return whether each seat's avatar is in play in a game that goes on: (games, seats)."""
        playing = np.empty((self.count, len(seats)), np.bool_)
        kernels.write_playing(self.games, self.setups, seats, playing)
        return playing

    def action_masks(self, seats: Integers) -> Flags:
        """Return which actions would not be a wait in disguise: (games, seats, 8)."""
        masks = np.empty((self.count, len(seats), ACTION_COUNT), np.bool_)
        kernels.write_masks(self.games, self.setups, seats, masks)
        return masks

    def bot_actions(self, bot: int, seats: Integers) -> Integers:
        """Return what a bot would do in each seat: (games, seats)."""
        actions = np.empty((self.count, len(seats)), np.int64)
        kernels.write_bot_actions(self.games, self.setups, seats, bot, actions)
        return actions

    def frames(self, indices: Integers, seats: Integers) -> Floats:
        """Return the frame of each (game, seat) pair."""
        frames = np.empty((len(indices), *FRAME_SHAPE), np.float32)
        kernels.write_frames(self.games, indices, seats, frames)
        return frames

    def draws(self, indices: Integers, salts: Integers, count: int) -> NDArray[np.float64]:
        """Return `count` numbers in [0, 1) for each (game, salt) pair, new each tick."""
        draws = np.empty((len(indices), count))
        kernels.write_draws(self.games, indices, salts, draws)
        return draws

    def hand_over(self, indices: Integers, side: int, bots: Integers) -> None:
        """In each of these new games, give the side's other avatars to a bot or to `OUTSIDE`."""
        kernels.hand_over(self.games, indices, side, bots)

    def hold_actions(self, indices: Integers, seats: Integers, actions: Integers) -> None:
        """Give avatars that play from `OUTSIDE` their checked actions for the next tick."""
        self.games["units"]["action"][indices, self.games["seats"][indices, seats]] = actions

    def events(self) -> Records:
        """Return every game's events of the last tick."""
        rows = np.empty(int(self.games["unit_count"].sum()) * MOST_EVENTS_A_UNIT, EVENT)
        return rows[: kernels.write_events(self.games, self.setups, rows)].copy()

    def inspect(self, index: int) -> tuple[Floats, Floats]:
        """Return one game's whole (13, 15, 5) map, hidden units included, and its seats' frames."""
        game, whole = self.games[index : index + 1], np.empty((1, *MAP_SHAPE), np.float32)
        frames = np.empty((len(self.seats), *FRAME_SHAPE), np.float32)
        kernels.write_maps(game, whole)
        outcomes = np.empty(len(frames), np.int64)
        kernels.observe_games(game, self.setups, self.every_game, frames, outcomes)
        return whole[0], frames

    def write_opening_frames(self, frames: Floats, annotations: int) -> int:
        """Fill `frames` from the first game's stream; return how many maps that took."""
        setup = (self.setups, self._layouts)
        return kernels.write_opening_frames(self.games, *setup, annotations, frames)

    @functools.cached_property
    def _bytes(self) -> memoryview:
        """NumPy would copy a record field by field."""
        return self.games.view(np.uint8).data

    def copy_games(self, source: "GameBatch", times: int) -> None:
        """Replace the games with `times` copies of each of another batch's, of the same setup."""
        own = self.games.view(np.uint8).reshape(source.count, times, _GAME_BYTES)
        own[:] = source.games.view(np.uint8).reshape(source.count, 1, _GAME_BYTES)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_bytes"}

    def save(self, index: int) -> bytes:
        """Return the parts of a game that are in use, and so nothing that earlier games left."""
        start, memory = index * _GAME_BYTES, self._bytes
        content = memory[
            start : start + _UNITS + memory[start + _UNIT_COUNT] * _UNIT_BYTES
        ].tobytes()
        if content[_IS_EXTENDED]:
            content += memory[start + _EXTENSION : start + _UNSAVED]
        self._sound = content + _checksum(content)
        return self._sound

    def check(self, record: bytes) -> None:
        """Refuse any bytes but those from `save`: compiled code checks no bounds."""
        if record is self._sound:  # a search restores one state again and again
            return
        if _checksum(record[:-_CHECKSUM_BYTES]) != record[-_CHECKSUM_BYTES:]:
            raise ValueError(
                "the state was altered, or saved by another version; to change a position, "
                "edit its `ansi` drawing and pass that as board="
            )
        self._sound = bytes(record)

    def load(self, index: int, record: bytes) -> None:
        """Replace a game with one that has passed `check`."""
        start, end = index * _GAME_BYTES, _UNITS + record[_UNIT_COUNT] * _UNIT_BYTES
        self._bytes[start : start + end] = record[:end]
        if record[_IS_EXTENDED]:
            self._bytes[start + _EXTENSION : start + _UNSAVED] = record[end:-_CHECKSUM_BYTES]

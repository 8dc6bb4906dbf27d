"""A batch of games: the one object that every environment and dataset drives."""

import dataclasses
import secrets
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from moba_lanepush.game import kernels, threads
from moba_lanepush.game.boards import write_board
from moba_lanepush.game.checks import whole_number
from moba_lanepush.game.layout import ScenarioLike, as_mix, pack_mix
from moba_lanepush.game.rules import Rules, RulesLike, as_rules, pack_rules
from moba_lanepush.game.state import GAME
from moba_lanepush.game.vocabulary import (
    ACTION_COUNT,
    FRAME_SHAPE,
    MAP_SHAPE,
    MAX_AVATARS,
    Action,
    Bot,
    Flags,
    Floats,
    Integers,
    Reward,
    Side,
    member_named,
)

MAX_GAMES, MAX_THREADS = 1 << 18, 256
# A scenario is accepted if each trial finds a map quickly; play then allows far more attempts.
_TRIALS, _TRIAL_ATTEMPTS, _PLAY_ATTEMPTS = 8, 2_000, 10_000_000
_UNMET = (
    "the scenario cannot be met: its maps do not fit their regions, leave the attackers no way to "
    f"the key and a structure, or give a side no avatar or more than {MAX_AVATARS}. "
    "Widen its regions or place fewer objects"
)
_USUAL_INTEGERS = frozenset({int, Action, np.int64, np.int32})
_ACTIONS = ", ".join(f"{action.value} {action.name.lower()}" for action in Action)


class Step(NamedTuple):
    """The result of a tick, with a row for each game and a column for each seat."""

    frames: Floats
    rewards: NDArray[np.float64]
    outcomes: Integers

    def team_outcomes(self) -> Integers:
        """Return each game's outcome, which is `AGENT_DIED` only once every seat's is."""
        outcomes: Integers = self.outcomes.min(1)  # that code is the highest
        return outcomes


@dataclasses.dataclass(frozen=True, slots=True)
class GameState:
    """A copy of one game, its random stream included, for `set_state`."""

    record: bytes = dataclasses.field(repr=False)
    rules: Rules = dataclasses.field(repr=False)
    seats: tuple[int, ...]


def seat_of(side: Side, rank: int = 0) -> int:
    """Return the seat of a side's avatar."""
    return side * MAX_AVATARS + rank


def checked_actions(actions: ArrayLike, shape: tuple[int, ...]) -> Integers:
    """Return actions that are safe for compiled code, which checks no bounds."""
    array = np.asarray(actions)
    if array.shape != shape:
        wanted = f"actions of shape {shape}" if shape else "one action"
        raise ValueError(f"expected {wanted}, not shape {array.shape}; choose from {_ACTIONS}")
    if array.dtype.kind not in "iu":
        raise ValueError(f"an action is an integer, not {actions!r}; choose from {_ACTIONS}")
    checked = array.astype(np.int64, order="C")
    if checked.view(np.uint64).max() >= ACTION_COUNT:  # negative actions wrap round to huge
        wrong = array[(array < 0) | (array >= ACTION_COUNT)][0]
        raise ValueError(f"unknown action {wrong}; choose from {_ACTIONS}")
    return checked


def checked_action(action: Any) -> int:
    """Return one action as an int, quickly for the usual types."""
    if type(action) in _USUAL_INTEGERS and 0 <= action < ACTION_COUNT:
        return int(action)
    return int(checked_actions(action, ()))


def checked_seed(seed: object) -> int:
    """Return a seed as the 64 bits that start a game's stream."""
    return whole_number("seed", seed, 0) % 2**64


class GameBatch:
    """Games under the same rules, in which the avatars in `seats` are played from outside."""

    def __init__(
        self,
        count: int,
        seats: Sequence[int],
        scenario: ScenarioLike = "lane",
        *,
        board: str | None = None,
        rules: RulesLike = None,
        reward: str = "shaped",
        num_threads: int = 1,
    ) -> None:
        self.count = whole_number("the number of games", count, 1, MAX_GAMES)
        self.rules = as_rules(rules)
        self.num_threads = whole_number("num_threads", num_threads, 1, MAX_THREADS)
        self.seats, self._seat_numbers = np.array(seats, np.int64), tuple(map(int, seats))
        self._scheme = member_named(Reward, reward).value
        self._packed_rules = pack_rules(self.rules)
        self._all, self._none = np.ones(count, np.bool_), np.zeros(count, np.bool_)
        self._shape = (self.count, len(self.seats))
        self.set_scenario(scenario, board)
        self.games = np.zeros(count, GAME)
        self.games["stream"] = np.frombuffer(secrets.token_bytes(8 * self.count), np.uint64)

    def set_scenario(self, scenario: ScenarioLike, board: str | None = None) -> None:
        """Draw later games from this scenario or mix."""
        sides = {Side(seat // MAX_AVATARS) for seat in self.seats}
        layouts = pack_mix(as_mix(scenario, board), self.rules, sides)
        if sides == {Side.DEFENDERS} and not layouts["most_avatars"][:, Side.DEFENDERS].all():
            raise ValueError("side='defenders' needs a defending avatar, and the scenario has none")
        trials, chosen = np.zeros(_TRIALS, GAME), np.ones(_TRIALS, np.bool_)
        kernels.seed_games(trials, chosen, np.arange(_TRIALS, dtype=np.uint64))
        for index in range(len(layouts)):
            setup = (self._packed_rules, layouts[index : index + 1], self.seats)
            if not kernels.start_games(trials, *setup, chosen, _TRIAL_ATTEMPTS):
                raise ValueError(_UNMET)
        self._layouts = np.tile(layouts, (self.num_threads, 1))

    def seed(self, seeds: Sequence[int | None], chosen: Flags | None = None) -> None:
        """Restart the chosen games' random streams; `None` leaves one as it is."""
        values = np.array([0 if seed is None else checked_seed(seed) for seed in seeds], np.uint64)
        seeded = np.array([seed is not None for seed in seeds])
        kernels.seed_games(self.games, seeded if chosen is None else seeded & chosen, values)

    def start(self, chosen: Flags | None = None) -> None:
        """Start the chosen games, or all, on new maps."""
        chosen = self._all if chosen is None else chosen
        setup = (self._packed_rules, self._layouts[0], self.seats)
        if not kernels.start_games(self.games, *setup, chosen, _PLAY_ATTEMPTS):
            raise ValueError(_UNMET)

    def _empty_step(self, count: int) -> Step:
        shape = (count, len(self.seats))
        frames = np.empty(shape + FRAME_SHAPE, np.float32)
        return Step(frames, np.zeros(shape), np.empty(shape, np.int64))

    def observe(self) -> Step:
        """Return the games as they stand, with rewards of 0."""
        step = self._empty_step(self.count)
        kernels.observe_games(self.games, self.seats, self._all, step.frames, step.outcomes)
        return step

    def restart(self, chosen: Flags, step: Step) -> None:
        """Start the chosen games anew, and put their first frames and outcomes in `step`."""
        self.start(chosen)
        kernels.observe_games(self.games, self.seats, chosen, step.frames, step.outcomes)

    def step(self, actions: Integers, paused: Flags | None = None) -> Step:
        """Play a tick, given checked actions of shape (games, seats)."""
        step = self._empty_step(self.count)
        paused = self._none if paused is None else paused
        setup = (self._packed_rules, self.seats, self._scheme)
        kernels.step_games(self.games, *setup, paused, actions, *step)
        return step

    def start_or_step(self, ended: Flags, actions: Integers) -> tuple[Step, Integers]:
        """Start the ended games anew and step the others; also return each game's tick."""
        step, ticks = self._empty_step(self.count), np.empty(self.count, np.int64)
        advance, layouts = (
            (kernels.start_or_step_games, self._layouts[0])
            if self.num_threads == 1
            else (threads.start_or_step_games, self._layouts)
        )
        setup = (self._packed_rules, layouts, self.seats, self._scheme, _PLAY_ATTEMPTS)
        if not advance(self.games, *setup, ended, actions, *step, ticks):
            raise ValueError(_UNMET)
        return step, ticks

    def action_masks(self) -> Flags:
        """Return which actions would not be a wait in disguise: (games, seats, 8)."""
        masks = np.empty((*self._shape, ACTION_COUNT), np.bool_)
        kernels.write_masks(self.games, self._packed_rules, self.seats, masks)
        return masks

    def bot_actions(self, bot: str) -> Integers:
        """Return what a bot would do in each seat: (games, seats)."""
        code, actions = member_named(Bot, bot).value, np.empty(self._shape, np.int64)
        kernels.write_bot_actions(self.games, self._packed_rules, self.seats, code, actions)
        return actions

    def inspect(self, index: int) -> tuple[Floats, Floats]:
        """Return one game's whole (13, 15, 5) map, hidden units included, and its seats' frames."""
        game, whole = self.games[index : index + 1], np.empty((1, *MAP_SHAPE), np.float32)
        step = self._empty_step(1)
        kernels.write_maps(game, whole)
        kernels.observe_games(game, self.seats, self._all, step.frames, step.outcomes)
        return whole[0], step.frames[0]

    def write_opening_frames(self, frames: Floats, annotations: int) -> int:
        """Fill `frames` from the first game's stream; return how many maps that took."""
        setup = (self._packed_rules, self._layouts[0])
        return kernels.write_opening_frames(self.games, *setup, annotations, frames)

    def drawing(self, index: int) -> str:
        """Return a game as a drawn board."""
        game = self.games[index]
        agent = int(game["seats"][self.seats[0]]) if len(self.seats) == 1 else None
        return write_board(game, self.rules, agent)

    def _records(self) -> NDArray[np.uint8]:
        """Return the games as bytes; NumPy would copy a record field by field."""
        return np.ndarray((self.count, GAME.itemsize), np.uint8, self.games)

    def get_state(self, index: int) -> GameState:
        """Return a copy of one game."""
        return GameState(self._records()[index].tobytes(), self.rules, self._seat_numbers)

    def check_state(self, state: Any) -> None:
        """Refuse a state that this batch cannot continue."""
        if not isinstance(state, GameState) or len(state.record) != GAME.itemsize:
            raise TypeError(f"expected a state from get_state(), not {type(state).__name__}")
        if state.rules is not self.rules and state.rules != self.rules:
            raise ValueError("the state was saved under other rules; pass the same rules=")
        if state.seats != self._seat_numbers:
            raise ValueError("the state was saved with other agents; pass the same side=")

    def set_state(self, index: int, state: GameState) -> None:
        """Replace one game."""
        self.check_state(state)
        self._records()[index].data[:] = state.record

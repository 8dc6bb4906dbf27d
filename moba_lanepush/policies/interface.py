"""The one interface of everything that chooses actions, and a policy at work in some seats."""

import abc
import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from moba_lanepush.engine.batch import GameBatch
from moba_lanepush.engine.vocabulary import ACTION_COUNT, Action, Bot, Flags, Floats, Integers
from moba_lanepush.tasks.task import USUAL, Task

_USUAL_INTEGERS = frozenset({int, Action, np.int64, np.int32})
_ACTIONS = ", ".join(f"{action.value} {action.name.lower()}" for action in Action)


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


class UnknownObservationsError(ValueError):
    """Only playing in a model's env would show what it observes."""

    def __init__(self, cause: str) -> None:
        self.cause = cause
        super().__init__(
            f"cannot know what the model observed: {cause}. To play in such an env itself, "
            "pass one as evaluate(model, env=...)"
        )


class Turn:
    """What some avatars may know as they choose, a row each. Nothing is computed unasked.

    Attributes:
        slots: Each row's number among the player's `slot_count`, which is the same at every turn.
    """

    def __init__(self, batch: GameBatch, seats: Integers, slots: Integers) -> None:
        self._batch, self._every_seat = batch, seats
        self.slots, self.slot_count = slots, batch.count * len(seats)
        self._indices, self._seats = slots // len(seats), seats[slots % len(seats)]

    def frames(self) -> Floats:
        """Return what they see: (N, 7, 9, 5), blank for the dead."""
        return self._batch.frames(self._indices, self._seats)

    def masks(self) -> Flags:
        """Return which actions they can do: (N, 8)."""
        return self._batch.action_masks(self._every_seat).reshape(-1, ACTION_COUNT)[self.slots]

    def starts(self) -> Flags:
        """Return whose game has just begun: (N,)."""
        return np.asarray(self._batch.games["tick"][self._indices] == 0)

    def noise(self) -> NDArray[np.float64]:
        """Return (N, 8) Gumbel noise that depends only on the game's seed, the tick and the seat.

        The highest sum of it and some logits is a draw from their distribution.
        """
        draws = self._batch.draws(self._indices, self._seats, ACTION_COUNT)
        return np.asarray(-np.log(-np.log(draws.clip(1e-300))))

    def bot_actions(self, bot: Bot) -> Integers:
        """Return what a bot would do: (N,)."""
        return self._batch.bot_actions(bot.value, self._every_seat).ravel()[self.slots]


class Policy(abc.ABC):
    """Chooses actions. It holds no state of play, so any number of seats and envs can share it.

    Attributes:
        remembers: Whether it has memory.
        needs_every_row: Whether each of its turns has the same rows, dead or alive.
        is_storable: Whether `describe` and `store` tell it from every other policy.
    """

    remembers = needs_every_row = is_storable = False

    @abc.abstractmethod
    def choose(self, turn: Turn, memory: Any) -> tuple[ArrayLike, Any]:
        """Return an action for each row, and the memory for the next turn; at first it is None."""

    def own_tasks(self) -> list[Task]:
        """Return what it was trained on, if it knows."""
        return [USUAL]

    def describe(self) -> Any:
        """Return JSON data for a record of a task."""
        return {"unstored": str(self)}

    def store(self, folder: Path) -> None:  # noqa: B027
        """Write into a folder whatever `describe` refers to."""


@dataclasses.dataclass(frozen=True)
class BotPolicy(Policy):
    """A compiled script."""

    bot: Bot
    is_storable = True

    def __str__(self) -> str:
        return self.bot.name.lower()

    def choose(self, turn: Turn, memory: Any) -> tuple[ArrayLike, Any]:
        return turn.bot_actions(self.bot), None

    def describe(self) -> Any:
        return str(self)


def name_of(thing: Any) -> str:
    """Return a function's name, or an object's class's."""
    return str(getattr(thing, "__name__", type(thing).__name__))


@dataclasses.dataclass(frozen=True)
class FunctionPolicy(Policy):
    """A function from frames to actions. If its attribute `masked` is true, it gets masks too."""

    function: Callable[..., ArrayLike]

    def __str__(self) -> str:
        return name_of(self.function)

    def choose(self, turn: Turn, memory: Any) -> tuple[ArrayLike, Any]:
        masks = [turn.masks()] if getattr(self.function, "masked", False) else []
        return self.function(turn.frames(), *masks), None


@dataclasses.dataclass(frozen=True)
class PredictorPolicy(Policy):
    """An object with SB3's `predict(observations, state, episode_start)`, which reads frames."""

    predictor: Any
    remembers = needs_every_row = True

    def __str__(self) -> str:
        return name_of(self.predictor)

    def choose(self, turn: Turn, memory: Any) -> tuple[ArrayLike, Any]:
        actions, state = self.predictor.predict(turn.frames(), memory, turn.starts())
        return actions, state


class Player:
    """A policy in some seats of a batch, with its memory.

    Attributes:
        games: Which of the batch's games it plays.
    """

    def __init__(self, policy: Policy, batch: GameBatch, seats: Integers) -> None:
        self.policy, self.seats, self.games = policy, seats, batch.every_game.copy()
        self._batch = batch
        self._memory: Any = None

    def choose(self) -> tuple[Integers, Integers]:
        """Ask the policy once; return the slots in play, as game × seat, and their actions."""
        playing = self._batch.playing(self.seats) & self.games[:, None]
        slots = np.flatnonzero(playing)
        if not len(slots):
            return slots, slots
        asked = np.arange(playing.size) if self.policy.needs_every_row else slots
        chosen, memory = self.policy.choose(Turn(self._batch, self.seats, asked), self._memory)
        actions, self._memory = checked_actions(chosen, asked.shape), memory
        return slots, actions[slots] if self.policy.needs_every_row else actions

    def actions(self) -> Integers:
        """Return an action for every slot; those that are out of play wait."""
        actions = np.full(self._batch.count * len(self.seats), Action.WAIT.value)
        slots, chosen = self.choose()
        actions[slots] = chosen
        return actions

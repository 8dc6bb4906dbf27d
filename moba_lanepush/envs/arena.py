"""Games of one task, played seat by seat. Every env, evaluation and dataset drives an `Arena`."""

import dataclasses
import secrets
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np
from gymnasium.error import ResetNeeded

from moba_lanepush.checks import usable_cores, whole_number
from moba_lanepush.engine.actions import as_seen
from moba_lanepush.engine.batch import GameBatch, Records, Step
from moba_lanepush.engine.vocabulary import (
    ACTION_COUNT,
    BOT_NAMES,
    MAX_AVATARS,
    WINNING_OUTCOMES,
    Action,
    Flags,
    Floats,
    Integers,
    Outcome,
    Side,
)
from moba_lanepush.envs.lineup import Lineup, Seating
from moba_lanepush.policies.interface import BotPolicy, Player, Policy
from moba_lanepush.policies.loading import as_policy, with_policies
from moba_lanepush.tasks.boards import write_board
from moba_lanepush.tasks.mixes import ScenarioLike
from moba_lanepush.tasks.packing import pack_layouts, pack_setup, seats_of
from moba_lanepush.tasks.rules import Rules
from moba_lanepush.tasks.task import SETTING_NAMES, Pool, Task, TaskSettings

MAX_GAMES, MAX_THREADS = 1 << 18, 256
_WON = Outcome.WON.value
_BOT_CODES = {name: code for code, name in enumerate(BOT_NAMES)}
_RESET_OPTIONS = ("scenario", "board", "opponent", "teammate", "num_maps", "start_map")


@dataclasses.dataclass(frozen=True, slots=True)
class GameState:
    """A copy of one game, with its random stream and whoever plays it, for `set_state`."""

    record: bytes = dataclasses.field(repr=False)
    rules: Rules = dataclasses.field(repr=False)
    seats: tuple[int, ...]
    seating: Seating = dataclasses.field(default=(), repr=False, hash=False)


def checked_seed(seed: object) -> int:
    """Return a seed as the 64 bits that start a game's stream."""
    return whole_number("seed", seed, 0) % 2**64


def _seat_name(seat: int) -> str:
    """Return a name such as `attacker_0`."""
    return f"{Side(seat // MAX_AVATARS).name.lower()[:-1]}_{seat % MAX_AVATARS}"


def _pools(task: Task) -> dict[Side, Pool]:
    own = task.benches[0]
    pools = {own: task.teammate, Side(1 - own): task.opponent}
    return {side: pool for side, pool in pools.items() if pool}


def _layouts(task: Task) -> Records:
    """A lone bot needs no draw, and so no Python: it is written into the layouts."""
    lone = {side: pool[0][0] for side, pool in _pools(task).items() if len(pool) == 1}
    return pack_layouts(
        task, {s: each.bot for s, each in lone.items() if isinstance(each, BotPolicy)}
    )


def _callers_seats(task: Task, layouts: Records) -> tuple[int, ...]:
    if not task.team:
        return (task.benches[0] * MAX_AVATARS,)
    return tuple(seat for side in task.benches for seat in seats_of(side, layouts))


class Arena:
    """The caller plays the task's seats; bots and policies play the others.

    Arrays have a slot for each of the caller's seats, game after game.

    Attributes:
        task: What later games are drawn from, with its policies loaded.
        seats: The caller's.
        names: Theirs, such as `attacker_0`.
        started: Whether it holds games.
    """

    def __init__(
        self, task: Task, count: int = 1, *, paid_singly: bool = False, num_threads: int = 1
    ) -> None:
        """A team shares its reward and its ending, unless it is `paid_singly`."""
        self.count = whole_number("the number of games", count, 1, MAX_GAMES)
        # Threads wait for each other awake, so more of them than cores would only be in the way.
        threads = min(whole_number("num_threads", num_threads, 1, MAX_THREADS), usable_cores())
        self._flags = {"shared": task.team and not paid_singly, "autoreset": False}
        layouts = _layouts(task := with_policies(task))
        self.seats = _callers_seats(task, layouts)
        self.batch = GameBatch(self.count, self._setups(task), layouts, threads)
        self._lineup = Lineup(self.batch)
        self._lineup.set_pools(self._drawn_pools(task, layouts))
        self._advisers: dict[str, Policy] = {}
        self.task, self.started = task, False
        wins = [WINNING_OUTCOMES[seat // MAX_AVATARS].value for seat in self.seats]
        self._lane_wins = np.tile(wins, self.count)
        defends = task.side is None and task.scenarios_own("side") == "defenders"
        self.names = [_seat_name(seat + defends * MAX_AVATARS) for seat in self.seats]

    def _setups(self, task: Task) -> Records:
        return pack_setup(task, self.seats, **self._flags)

    def _drawn_pools(self, task: Task, layouts: Records) -> dict[Side, tuple[Pool, list[int]]]:
        drawn: dict[Side, tuple[Pool, list[int]]] = {}
        for side, pool in _pools(task).items():
            if not all(isinstance(policy, BotPolicy) for policy, _ in pool):
                drawn[side] = pool, [s for s in seats_of(side, layouts) if s not in self.seats]
            elif len(pool) > 1:
                drawn[side] = pool, []
        return drawn

    def _set_task(self, task: Task) -> None:
        layouts = _layouts(task := with_policies(task))
        if extra := [seat for seat in _callers_seats(task, layouts) if seat not in self.seats]:
            raise ValueError(
                f"the scenario needs {', '.join(map(_seat_name, extra))}, for whom this env has no "
                "place; make it with the largest roster first"
            )
        pools = self._drawn_pools(task, layouts)
        self.batch.configure(self._setups(task), layouts)
        self._lineup.set_pools(pools)
        self.task = task

    def change(
        self, scenario: ScenarioLike | None = None, **settings: Unpack[TaskSettings]
    ) -> None:
        """Change maps or policies from each game's next start on, or the time limit at once."""
        self._set_task(self.task.changed(scenario, **settings))

    def set_autoreset(self, autoreset: bool) -> None:
        """Say whether a step starts the games that are over, or leaves them as they are."""
        self._flags["autoreset"] = self.batch.setups["autoreset"] = autoreset

    def keep_totals(self) -> None:
        """Count each seat's events, as games with goals of their own do anyway."""
        self._flags["counts"] = self.batch.setups["counts"] = True

    def won(self, outcomes: Integers) -> Flags:
        """Return whether each slot's outcome is a win."""
        return np.asarray((outcomes == self._lane_wins) | (outcomes == _WON))

    def require_started(self) -> GameBatch:
        """Return the batch, if it holds games."""
        if not self.started:
            raise ResetNeeded("no game has started: call reset() first")
        return self.batch

    def _seed(self, seeds: Sequence[int | None], chosen: Flags) -> None:
        """Entropy is drawn only now, so that copies of a new arena play different games."""
        if not self.started:
            seeds = [secrets.randbits(64) if seed is None else seed for seed in seeds]
        if any(seeded := [seed is not None for seed in seeds]):
            values = [0 if seed is None else checked_seed(seed) for seed in seeds]
            self.batch.seed(np.array(values, np.uint64), np.array(seeded) & chosen)

    def _start(self, chosen: Flags) -> None:
        self.batch.start(chosen)
        if self._lineup.is_needed:
            self._lineup.fill(chosen)

    def reset(
        self,
        seeds: Sequence[int | None],
        chosen: Flags | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> tuple[Floats, Integers]:
        """Start the chosen games, or all; return every slot's frame and outcome.

        A game whose seed is `None` goes on with its stream. `options` change these games alone.
        """
        chosen = self.batch.every_game if chosen is None else chosen
        if not self.started and not chosen.all():
            self.require_started()
        usual, changes = self.task, options and _task_changes(options)
        if changes:
            self.change(**changes)
        try:
            self._seed(seeds, chosen)
            self._start(chosen)
        finally:
            if changes:
                self._set_task(usual)
        self.started = True
        return self.batch.observe()

    def restart(self, chosen: Flags, frames: Floats, outcomes: Integers) -> None:
        """Start the chosen games, and put what their slots see in these arrays."""
        self._start(chosen)
        self.batch.observe_into(chosen, frames, outcomes)

    def step(self, actions: Integers) -> Step:
        """Play a tick of every game that is not over, given a checked action for each slot."""
        if not self._lineup.is_needed:
            return self.batch.step(actions)
        self._lineup.act()
        step = self.batch.step(actions)
        if self._flags["autoreset"]:
            self._lineup.fill(self.batch.games["tick"] == 0)
        return step

    def playing(self) -> Flags:
        """Return whether each of the caller's avatars is in play, in a game that goes on."""
        return self.batch.playing(self.batch.seats)

    def over(self) -> Flags:
        """Return which games are decided, out of time, or have lost all the caller's avatars."""
        return np.asarray(~self.playing().any(1))

    def player(self, policy: Policy) -> Player:
        """Return a policy in the caller's seats."""
        return Player(policy, self.batch, self.batch.seats)

    def action_masks(self) -> Flags:
        """Return which actions can be done in each slot: (slots, 8)."""
        return self.require_started().action_masks(self.batch.seats).reshape(-1, ACTION_COUNT)

    def living_frames(self) -> Floats:
        """Return each slot's frame, which is blank unless its avatar is alive."""
        games, columns = np.divmod(np.arange(self.batch.slot_count), len(self.seats))
        return self.batch.frames(games, self.batch.seats[columns])

    def advice(self, policy: Any) -> Integers:
        """Return what a policy without memory would do in each slot, and change nothing."""
        batch = self.require_started()
        if isinstance(policy, str):
            if policy in _BOT_CODES:
                return batch.bot_actions(_BOT_CODES[policy], batch.seats).ravel()
            if policy not in self._advisers:
                self._advisers[policy] = as_policy(policy)
            policy = self._advisers[policy]
        if (policy := as_policy(policy)).remembers:
            raise ValueError(f"{policy} has memory, which bot_action cannot keep; call it yourself")
        return self.player(policy).actions()

    def as_seen(self, index: int, action: Action) -> Action:
        """Turn a move on a game's map into that in the frame of the caller's first avatar."""
        game = self.batch.games.view(np.recarray)[index]
        return Action(as_seen(game, game.units[game.seats[self.seats[0]]], action))

    def wins(self) -> list[tuple[int, int]]:
        """Return the outcomes that are a win, for each of the caller's seats."""
        return [(int(code), _WON) for code in self._lane_wins[: len(self.seats)]]

    def drawing(self, index: int) -> str:
        """Return a game as a drawn board."""
        game = self.batch.games[index]
        agent = int(game["seats"][self.seats[0]]) if len(self.seats) == 1 else None
        return write_board(game, self.task.rules, agent)

    def get_state(self, index: int) -> GameState:
        """Return a copy of one game."""
        seating = self._lineup.seating(index) if self._lineup.is_needed else ()
        return GameState(self.require_started().save(index), self.task.rules, self.seats, seating)

    def _check_state(self, state: Any) -> None:
        if not isinstance(state, GameState):
            raise TypeError(f"expected a state from get_state(), not {type(state).__name__}")
        if state.rules is not self.task.rules and state.rules != self.task.rules:
            raise ValueError("the state was saved under other rules; pass the same rules=")
        if state.seats != self.seats:
            raise ValueError("the state was saved with other agents; pass the same side=")
        self.batch.check(state.record)

    def set_states(
        self, states: Mapping[int, GameState], seeds: Sequence[int | None] | None = None
    ) -> tuple[Floats, Integers]:
        """Replace games, by their indices; a game's checked seed redraws its future."""
        for state in states.values():
            self._check_state(state)
        if not self.started:
            if len(states) < self.count:
                self.require_started()
            self._seed([None] * self.count, self.batch.every_game)
            self.started = True
        for index, state in states.items():
            self.batch.load(index, state.record)
            if state.seating or self._lineup.is_needed:
                self._lineup.seat(index, state.seating)
        if seeds is not None:
            self._seed(seeds, self.batch.every_game)
        return self.batch.observe()


def _task_changes(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that change a game. Those of other people's wrappers are left to them."""
    for name in options:
        if name in SETTING_NAMES and name not in _RESET_OPTIONS:
            raise ValueError(
                f"{name} is fixed when the env is made; reset's options may change "
                f"{', '.join(_RESET_OPTIONS)}"
            )
    return {name: options[name] for name in _RESET_OPTIONS if name in options}

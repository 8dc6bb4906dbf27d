"""`LanePush-v0` for `gym.make_vec`, and `multi_agent_vec`: one compiled call steps every game."""

from collections.abc import Sequence
from typing import Any, Unpack

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from moba_lanepush.checks import whole_number
from moba_lanepush.engine.vocabulary import ACTION_COUNT, Flags, Floats, Integers
from moba_lanepush.envs.arena import Arena, GameState, checked_seed
from moba_lanepush.envs.common import ArenaAdapter, batch_box, first_seed, frame_space, metadata
from moba_lanepush.policies.interface import checked_actions
from moba_lanepush.tasks.mixes import ScenarioLike
from moba_lanepush.tasks.task import BOTH, USUAL, TaskSettings

type Seeds = int | Sequence[int | None] | None
type Slots = int | Sequence[int] | None


def _seed_list(seed: Any, games: int, seats: int = 1) -> list[int | None]:
    """Return a seed for each game. Of a list with one for each slot, a game takes its first."""
    if seed is None:
        return [None] * games
    if not isinstance(seed, list | tuple | range | np.ndarray):
        first = checked_seed(seed)
        return list(range(first, first + games))
    if len(seed) not in (games, games * seats):
        raise ValueError(f"expected one seed or a list of {games}, not {len(seed)}")
    return [None if each is None else checked_seed(each) for each in seed[:: len(seed) // games]]


class LanePushVectorEnv(ArenaAdapter, VectorEnv[Floats, Any, Any]):
    """Many games. With one seat each, it equals a `SyncVectorEnv` of single envs step for step.

    With a team, each game fills adjacent slots, which end together.

    Attributes:
        agents: The names of a game's slots, such as `attacker_0`.
    """

    metadata = metadata() | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        scenario: ScenarioLike | None = None,
        side: str | None = None,
        *,
        render_mode: str | None = None,
        theme: str = "dark",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        num_threads: int = 1,
        **settings: Unpack[TaskSettings],
    ) -> None:
        task = USUAL.changed(scenario, side, **settings)
        self._adapt(Arena(task, num_envs, num_threads=num_threads), render_mode, theme)
        self.agents = self.arena.names
        self.num_envs, self.metadata = self.arena.batch.slot_count, dict(self.metadata)
        self.set_autoreset_mode(autoreset_mode)
        self.single_observation_space = frame_space()
        self.single_action_space = gym.spaces.Discrete(ACTION_COUNT)
        self.observation_space = batch_box(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._every_slot = np.ones(self.num_envs, np.bool_)

    def set_autoreset_mode(self, mode: AutoresetMode | str) -> None:
        """Say when games that are over start anew."""
        self.autoreset_mode = self.metadata["autoreset_mode"] = AutoresetMode(mode)
        self.arena.set_autoreset(self.autoreset_mode == AutoresetMode.NEXT_STEP)

    def _games_of(self, slots: Flags) -> Flags:
        return np.ascontiguousarray(slots[:: len(self.agents)])

    def _infos(self, outcomes: Integers, present: Flags) -> dict[str, Any]:
        return {
            "is_success": self.arena.won(outcomes),
            "_is_success": present.copy(),
            "outcome": outcomes,
            "_outcome": present.copy(),
        }

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Start every game, or those of `options["reset_mask"]`; game i takes `seed + i`."""
        first = first_seed(self) if seed is None and not self.arena.started else seed
        seeds = _seed_list(first, self.arena.count, len(self.agents))
        chosen = np.array((options or {}).get("reset_mask", self._every_slot))
        if chosen.dtype != np.bool_ or chosen.shape != (self.num_envs,):
            raise ValueError(f"reset_mask must be {self.num_envs} booleans, not {chosen!r}")
        if (self._games_of(chosen).repeat(len(self.agents)) != chosen).any():
            raise ValueError(f"reset_mask must be alike in the {len(self.agents)} slots of a game")
        self._require_uncut(options)
        frames, outcomes = self.arena.reset(seeds, self._games_of(chosen), options)
        super().reset(seed=None if seed is None else seeds[0])
        self._show()
        return frames, self._infos(outcomes * chosen, chosen)

    def step(
        self, actions: ArrayLike
    ) -> tuple[Floats, NDArray[np.float64], Flags, Flags, dict[str, Any]]:
        """Play one tick of every game."""
        checked = checked_actions(actions, (self.num_envs,))
        self.arena.require_started()
        if self.autoreset_mode is AutoresetMode.DISABLED and (over := self.arena.over()).any():
            slots = np.flatnonzero(over.repeat(len(self.agents))).tolist()
            raise ResetNeeded(f"the games in slots {slots} are over: reset them with reset_mask")
        frames, rewards, outcomes, truncated = self.arena.step(checked)
        terminated, finals = outcomes.astype(np.bool_), {}
        if (
            self.autoreset_mode is AutoresetMode.SAME_STEP
            and (ended := terminated | truncated).any()
        ):
            finals = self._final_infos(frames, outcomes, ended)
            self.arena.restart(self._games_of(ended), frames, outcomes)
        self._show()
        infos = finals | self._infos(outcomes, self._every_slot)
        return frames, rewards, terminated, truncated, infos

    def _final_infos(self, frames: Floats, outcomes: Integers, ended: Flags) -> dict[str, Any]:
        final_frames = np.full(self.num_envs, None, object)
        for slot in np.flatnonzero(ended):
            final_frames[slot] = frames[slot].copy()
        return {
            "final_obs": final_frames,
            "_final_obs": ended.copy(),
            "final_info": self._infos(outcomes * ended, ended),
            "_final_info": ended.copy(),
        }

    def _games_in(self, slots: Slots) -> list[int]:
        given = range(self.num_envs) if slots is None else np.atleast_1d(slots).tolist()
        last, seats = self.num_envs - 1, len(self.agents)
        return [whole_number("a slot", slot, 0, last) // seats for slot in given]

    def action_masks(self) -> Flags:
        """Return which actions can be done in each slot: (num_envs, 8)."""
        return self.arena.action_masks()

    def in_play(self) -> Flags:
        """Return which slots' avatars are alive or wait to respawn, in games that go on."""
        self.arena.require_started()
        return self.arena.playing().ravel()

    def bot_action(self, bot: Any = "expert") -> Integers:
        """Return what a bot, or any policy without memory, would do in each slot."""
        return self.arena.advice(bot)

    def get_state(self, slots: Slots = None) -> Any:
        """Return one slot's `GameState`, or a list of them for a list of slots or for all."""
        states = [self.arena.get_state(game) for game in self._games_in(slots)]
        return states[0] if isinstance(slots, int | np.integer) else states

    def set_state(
        self, state: GameState | Sequence[GameState], seed: Seeds = None, slots: Slots = None
    ) -> Floats:
        """Put one state in each of the slots (default: all), or one each; return every frame.

        A seed redraws the futures: the nth of these slots' games takes `seed + n`.
        """
        chosen = self._games_in(slots)
        states: list[Any] = (
            list(state) if isinstance(state, list | tuple) else [state] * len(chosen)
        )
        if len(states) != len(chosen):
            raise ValueError(f"expected one state or a list of {len(chosen)}, not {len(states)}")
        games = dict(zip(chosen, states, strict=True))
        seeds = dict(zip(games, _seed_list(seed, len(games)), strict=True))
        every_seed = [seeds.get(game) for game in range(self.arena.count)]
        frames, outcomes = self.arena.set_states(games, every_seed)
        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            self.arena.restart(self.arena.over(), frames, outcomes)
        return frames

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()

    def render(self) -> Any:
        """Return a picture or drawing of each slot's game; `human` shows the first in a window."""
        if self.render_mode in (None, "human"):
            return self._render()
        games = map(self._render, range(self.arena.count))
        return tuple(game for game in games for _ in self.agents)

    def close_extras(self, **kwargs: Any) -> None:
        """Close this env's window."""
        self._viewer.close()


def multi_agent_vec(
    num_games: int, scenario: ScenarioLike | None = None, side: str = BOTH, **settings: Any
) -> LanePushVectorEnv:
    """Return a Gymnasium vector env with a slot for each avatar of one side, or of both.

    A game's slots are adjacent, and end together. Each gets its side's mean reward and its side's
    ending, also after its avatar has died; it then shows blank frames, and its actions are
    ignored. `settings` are those of `gym.make_vec`.
    """
    return LanePushVectorEnv(num_games, scenario, side, team=True, **settings)

"""`LanePush-v0` for `gym.make_vec`: one compiled call steps every game."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from moba_lanepush.envs.common import Viewer, batch_box, frame_space, metadata, tick_limit
from moba_lanepush.game.batch import GameBatch, GameState, checked_actions, checked_seed
from moba_lanepush.game.checks import whole_number
from moba_lanepush.game.layout import ScenarioLike
from moba_lanepush.game.rules import RulesLike
from moba_lanepush.game.teams import side_batch
from moba_lanepush.game.vocabulary import (
    ACTION_COUNT,
    TICK_LIMIT,
    WINNING_OUTCOMES,
    Flags,
    Floats,
    Integers,
    Outcome,
    Side,
    member_named,
)

Seeds: TypeAlias = int | Sequence[int | None] | None
Slots: TypeAlias = int | Sequence[int] | None


def seed_list(seed: Any, count: int) -> list[int | None]:
    """Return a seed for each slot."""
    if seed is None:
        return [None] * count
    if not isinstance(seed, list | tuple | range | np.ndarray):
        first = checked_seed(seed)
        return list(range(first, first + count))
    if len(seed) != count:
        raise ValueError(f"expected one seed or a list of {count}, not {len(seed)}")
    return [None if each is None else checked_seed(each) for each in seed]


def outcome_infos(outcomes: Integers, present: Flags, side: Side) -> dict[str, Any]:
    """Return the infos of the slots that are present, in Gymnasium's vector form."""
    return _infos(outcomes * present, present, side)


def _infos(outcomes: Integers, present: Flags, side: Side) -> dict[str, Any]:
    return {
        "is_success": outcomes == WINNING_OUTCOMES[side].value,
        "_is_success": present.copy(),
        "outcome": outcomes,
        "_outcome": present.copy(),
    }


def final_infos(frames: Floats, infos: dict[str, Any], ended: Flags) -> dict[str, Any]:
    """Return the last frames and infos of the slots that restart in the same step."""
    final_frames = np.full(len(frames), None, object)
    for slot in np.flatnonzero(ended):
        final_frames[slot] = frames[slot].copy()
    return {
        "final_obs": final_frames,
        "_final_obs": ended.copy(),
        "final_info": infos,
        "_final_info": ended.copy(),
    }


class LanePushVectorEnv(VectorEnv[Floats, Any, Any]):
    """Many one-agent games, step for step equal to a `SyncVectorEnv` of single envs."""

    metadata = metadata() | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        scenario: ScenarioLike = "lane",
        side: str = "attackers",
        reward: str = "shaped",
        board: str | None = None,
        rules: RulesLike = None,
        render_mode: str | None = None,
        max_episode_steps: int | None = TICK_LIMIT,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        num_threads: int = 1,
    ) -> None:
        self._viewer = Viewer(render_mode)
        self.render_mode = render_mode
        self.side = member_named(Side, side)
        self.batch = side_batch(
            num_envs,
            scenario,
            side,
            board=board,
            rules=rules,
            reward=reward,
            num_threads=num_threads,
        )
        self.rules, self.num_envs = self.batch.rules, self.batch.count
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space = frame_space()
        self.single_action_space = gym.spaces.Discrete(ACTION_COUNT)
        self.observation_space = batch_box(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._limit = tick_limit("max_episode_steps", max_episode_steps)
        self._ended = np.zeros(self.num_envs, np.bool_)
        self._every_slot = np.ones(self.num_envs, np.bool_)
        self._started = False

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Start every game, or those of `options["reset_mask"]`; slot i takes `seed + i`."""
        seeds = seed_list(seed, self.num_envs)
        chosen = np.array((options or {}).get("reset_mask", self._every_slot))
        if chosen.dtype != np.bool_ or chosen.shape != (self.num_envs,):
            raise ValueError(f"reset_mask must be {self.num_envs} booleans, not {chosen!r}")
        if not chosen.all():
            self._started_batch()
        super().reset(seed=seeds[0])
        self.batch.seed(seeds, chosen)
        self.batch.start(chosen)
        self._ended &= ~chosen
        self._started = True
        step = self.batch.observe()
        self._show()
        return step.frames[:, 0], outcome_infos(step.outcomes[:, 0], chosen, self.side)

    def step(
        self, actions: ArrayLike
    ) -> tuple[Floats, NDArray[np.float64], Flags, Flags, dict[str, Any]]:
        """Play one tick of every game."""
        checked = checked_actions(actions, (self.num_envs,))
        batch = self._started_batch()
        if self.autoreset_mode != AutoresetMode.NEXT_STEP and self._ended.any():
            ended = np.flatnonzero(self._ended).tolist()
            raise ResetNeeded(f"the games in slots {ended} are over: reset them with reset_mask")
        step, ticks = batch.start_or_step(self._ended, checked.reshape(-1, 1))
        frames, outcomes = step.frames[:, 0], step.outcomes[:, 0]
        terminated = outcomes != Outcome.UNDECIDED.value
        truncated = ticks >= self._limit
        ended, finals = terminated | truncated, {}
        if self.autoreset_mode != AutoresetMode.SAME_STEP:
            self._ended = ended
        elif ended.any():
            finals = final_infos(frames, outcome_infos(outcomes, ended, self.side), ended)
            batch.restart(ended, step)
        self._show()
        infos = finals | _infos(outcomes, self._every_slot, self.side)
        return frames, step.rewards[:, 0], terminated, truncated, infos

    def _started_batch(self) -> GameBatch:
        if not self._started:
            raise ResetNeeded("no game has started: call reset() first")
        return self.batch

    def _slots(self, slots: Slots) -> list[int]:
        if slots is None:
            return list(range(self.num_envs))
        given = np.atleast_1d(slots).tolist()
        return [whole_number("a slot", slot, 0, self.num_envs - 1) for slot in given]

    def action_masks(self) -> Flags:
        """Return which actions can be done in each slot: (num_envs, 8)."""
        return self._started_batch().action_masks()[:, 0]

    def bot_action(self, bot: str = "expert") -> Integers:
        """Return what `idle`, `random`, `rush` or `expert` would do in each slot."""
        return self._started_batch().bot_actions(bot)[:, 0]

    def get_state(self, slots: Slots = None) -> Any:
        """Return one slot's `GameState`, or a list of them for a list of slots or for all."""
        states = [self._started_batch().get_state(slot) for slot in self._slots(slots)]
        return states[0] if isinstance(slots, int | np.integer) else states

    def set_state(
        self, state: GameState | Sequence[GameState], seed: Seeds = None, slots: Slots = None
    ) -> Floats:
        """Put one state in each of the slots (default: all), or one each; return every frame.

        A seed redraws the futures: the nth of these slots takes `seed + n`.
        """
        chosen = self._slots(slots)
        states: list[Any] = (
            list(state) if isinstance(state, list | tuple) else [state] * len(chosen)
        )
        if len(states) != len(chosen):
            raise ValueError(f"expected one state or a list of {len(chosen)}, not {len(states)}")
        seeds = dict(zip(chosen, seed_list(seed, len(chosen)), strict=True))
        if len(seeds) < self.num_envs:
            self._started_batch()
        for each in states:
            self.batch.check_state(each)
        for slot, each in zip(chosen, states, strict=True):
            self.batch.set_state(slot, each)
        self.batch.seed([seeds.get(slot) for slot in range(self.num_envs)])
        self._started = True
        step = self.batch.observe()
        timed_out = self.batch.games["tick"] >= self._limit
        self._ended = (step.outcomes[:, 0] != Outcome.UNDECIDED) | timed_out
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            self.batch.restart(self._ended, step)
            self._ended[:] = False
        return step.frames[:, 0]

    def set_scenario(self, scenario: ScenarioLike) -> None:
        """Use this scenario, or weighted mix, from each slot's next reset on."""
        self.batch.set_scenario(scenario)

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()

    def render(self) -> Any:
        """Return a picture or drawing of each game; `human` shows the first in a window."""
        batch, fps = self._started_batch(), self.metadata["render_fps"]
        if self.render_mode in (None, "human"):
            return self._viewer.render(batch, 0, fps)
        return tuple(self._viewer.render(batch, slot, fps) for slot in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        """Close this env's window."""
        self._viewer.close()

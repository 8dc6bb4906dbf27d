"""A PettingZoo env in which one side's or both sides' avatars are agents."""

from collections.abc import Mapping
from typing import Any, Literal, Unpack

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from pettingzoo import ParallelEnv

from moba_lanepush.checks import require_known
from moba_lanepush.encoder import EncoderLike, load_unless_raw
from moba_lanepush.engine.vocabulary import (
    ACTION_COUNT,
    MAP_SHAPE,
    Flags,
    Floats,
    Integers,
    Outcome,
)
from moba_lanepush.envs.arena import Arena
from moba_lanepush.envs.common import ArenaAdapter, frame_space, metadata
from moba_lanepush.policies.interface import checked_action
from moba_lanepush.tasks.mixes import ScenarioLike
from moba_lanepush.tasks.task import BOTH, NEVER, NO_LIMIT, Task, TaskSettings

type Infos = dict[str, dict[str, Any]]
_UNDECIDED = Outcome.UNDECIDED.value


class LanePushParallelEnv(ArenaAdapter, ParallelEnv):  # type: ignore[misc]
    """Agents `attacker_0` to `attacker_4` and `defender_0` to `defender_4`, as many as play.

    An avatar's death is its own loss unless it will respawn, but the game goes on until a side
    meets its goal. Observations are frames unless an `encoder` is given. With `observe_masks`,
    each is a dict of that, as `observation`, and of its `action_mask`.
    """

    metadata: dict[str, Any] = metadata() | {"name": "lanepush_v0"}

    def __init__(
        self,
        scenario: ScenarioLike | None = None,
        side: str = BOTH,
        *,
        render_mode: str | None = None,
        theme: str = "dark",
        encoder: EncoderLike = "raw",
        observe_masks: bool = False,
        max_cycles: int | Literal["scenario"] | None = "scenario",
        **settings: Unpack[TaskSettings],
    ) -> None:
        limit = None if max_cycles == "scenario" else NO_LIMIT if max_cycles is None else max_cycles
        usual = Task(team=True, max_episode_steps=limit)
        self._adapt(
            Arena(usual.changed(scenario, side, **settings), paid_singly=True), render_mode, theme
        )
        self.encoder, self._observe_masks = load_unless_raw(encoder), observe_masks
        self.possible_agents = list(self.arena.names)
        self.agents: list[str] = []
        self._slots = {agent: slot for slot, agent in enumerate(self.possible_agents)}
        self._wins = self.arena.wins()
        self.observation_spaces = {agent: self._new_space() for agent in self._slots}
        self.action_spaces = {agent: spaces.Discrete(ACTION_COUNT) for agent in self._slots}
        self.state_space = spaces.Box(0, 1, MAP_SHAPE, np.float32)

    def _new_space(self) -> spaces.Space[Any]:
        seen = frame_space() if self.encoder is None else self.encoder.space()
        if not self._observe_masks:
            return seen
        return spaces.Dict(observation=seen, action_mask=spaces.Box(0, 1, (ACTION_COUNT,), np.int8))

    @property
    def max_cycles(self) -> int | None:
        """The tick at which games are cut short, if any. PettingZoo's tools assign to it."""
        return None if self.task.longest_game == NEVER else self.task.longest_game

    @max_cycles.setter
    def max_cycles(self, limit: int | None) -> None:
        self.arena.change(max_episode_steps=NO_LIMIT if limit is None else limit)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """Return the agent's space of frames or embeddings."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete[np.int64]:
        """Return the agent's space of actions."""
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], Infos]:
        """Start a game. A seed decides it and the unseeded ones that follow."""
        frames, outcomes = self.arena.reset([seed], None, options)
        self.agents = [agent for agent, slot in self._slots.items() if outcomes[slot] == _UNDECIDED]
        return self._report(frames, outcomes)

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Any], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Play one tick, given an action for every agent in `agents`."""
        if not self.agents:
            if self.arena.started and not actions:  # as SuperSuit does after each ending
                return {}, {}, {}, {}, {}
            raise ResetNeeded("no game is in play: call reset() before step()")
        frames, paid, outcomes, time_is_up = self.arena.step(self._action_row(actions))
        observations, infos = self._report(frames, outcomes)
        earned, timed_out = paid.tolist(), time_is_up.item(0)
        rewards = {agent: earned[self._slots[agent]] for agent in self.agents}
        terminated = {agent: info["outcome"] != _UNDECIDED for agent, info in infos.items()}
        truncated = dict.fromkeys(self.agents, timed_out)
        self.agents = [agent for agent in self.agents if not (terminated[agent] or timed_out)]
        return observations, rewards, terminated, truncated, infos

    def _action_row(self, actions: Mapping[str, Any]) -> Integers:
        if not isinstance(actions, Mapping):
            raise ValueError(f"expected a dict with an action for each of {self.agents}")
        row = np.zeros(len(self._slots), np.int64)
        for agent, action in actions.items():
            if agent not in self._slots:
                require_known("agent", agent, self._slots)
            if action is not None or self.arena.living_frames()[self._slots[agent]].any():
                row[self._slots[agent]] = checked_action(action)
        if missing := [agent for agent in self.agents if agent not in actions]:
            raise ValueError(f"no action for {', '.join(missing)}; every agent in play needs one")
        return row

    def _report(self, frames: Floats, outcomes: Integers) -> tuple[dict[str, Any], Infos]:
        seen = frames if self.encoder is None else self.encoder.encode(frames)
        masks, codes = self.arena.batch.action_masks(self.arena.batch.seats)[0], outcomes.tolist()
        observations, infos, masks = dict[str, Any](), {}, masks.view(np.int8)
        for agent in self.agents:
            slot = self._slots[agent]
            observations[agent] = seen[slot]
            if self._observe_masks:
                observations[agent] = {"observation": seen[slot], "action_mask": masks[slot].copy()}
            infos[agent] = {
                "action_mask": masks[slot],
                "is_success": codes[slot] in self._wins[slot],
                "outcome": codes[slot],
            }
        if self.render_mode == "human":
            self.render()
        return observations, infos

    def state(self) -> Floats:
        """Return the whole (13, 15, 5) map in a frame's channels, hidden units included."""
        return self.arena.require_started().inspect(0)[0]

    def action_masks(self) -> dict[str, Flags]:
        """Return which actions each agent in play can do."""
        masks = self.arena.action_masks()
        return {agent: masks[self._slots[agent]] for agent in self.agents}

    def bot_action(self, bot: Any = "expert") -> dict[str, int]:
        """Return what a bot, or any policy without memory, would do as each agent in play."""
        actions = self.arena.advice(bot).tolist()
        return {agent: actions[self._slots[agent]] for agent in self.agents}

    def render(self) -> Any:
        """Draw the game in the `render_mode` that the env was made with."""
        return self._render()

    def close(self) -> None:
        """Close this env's window."""
        self._viewer.close()


parallel_env = LanePushParallelEnv

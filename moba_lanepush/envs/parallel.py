"""A PettingZoo env in which one side's or both sides' avatars are agents."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from pettingzoo import ParallelEnv

from moba_lanepush.encoder import EncoderLike, load_unless_raw
from moba_lanepush.envs.common import Viewer, frame_space, metadata, tick_limit
from moba_lanepush.game.batch import GameBatch, Step, checked_action
from moba_lanepush.game.checks import require_known
from moba_lanepush.game.layout import ScenarioLike
from moba_lanepush.game.rules import RulesLike, as_rules
from moba_lanepush.game.state import NOBODY
from moba_lanepush.game.teams import team_seats
from moba_lanepush.game.vocabulary import (
    ACTION_COUNT,
    MAP_SHAPE,
    MAX_AVATARS,
    TICK_LIMIT,
    WINNING_OUTCOMES,
    Flags,
    Floats,
    Outcome,
    Side,
)

_SIDES = {"attackers": [Side.ATTACKERS], "defenders": [Side.DEFENDERS], "both": list(Side)}
Infos: TypeAlias = dict[str, dict[str, Any]]


class LanePushParallelEnv(ParallelEnv):  # type: ignore[misc]
    """Agents `attacker_0` to `attacker_4` and `defender_0` to `defender_4`, as many as play.

    An avatar's death is its own loss, but the game goes on until a structure falls or every
    attacking avatar is dead. Observations are frames unless an `encoder` is given.
    """

    metadata: dict[str, Any] = metadata() | {"name": "lanepush_v0"}

    def __init__(
        self,
        scenario: ScenarioLike = "lane",
        side: str = "both",
        reward: str = "shaped",
        board: str | None = None,
        rules: RulesLike = None,
        render_mode: str | None = None,
        encoder: EncoderLike = "raw",
        max_cycles: int | None = TICK_LIMIT,
    ) -> None:
        require_known("side", side, _SIDES)
        tick_limit("max_cycles", max_cycles)
        self.max_cycles = max_cycles
        self._viewer = Viewer(render_mode)
        self.render_mode = render_mode
        self.rules = as_rules(rules)
        self.encoder = load_unless_raw(encoder)
        self._sides = _SIDES[side]
        roster = self._roster(scenario, board)
        self.possible_agents = list(roster)
        self.agents: list[str] = []
        self._columns = {agent: column for column, agent in enumerate(roster)}
        seats = list(roster.values())
        self._wins = [WINNING_OUTCOMES[seat // MAX_AVATARS] for seat in seats]
        self.batch = GameBatch(1, seats, scenario, board=board, rules=rules, reward=reward)
        new_space = frame_space if self.encoder is None else self.encoder.space
        self.observation_spaces = {agent: new_space() for agent in roster}
        self.action_spaces = {agent: spaces.Discrete(ACTION_COUNT) for agent in roster}
        self.state_space = spaces.Box(0, 1, MAP_SHAPE, np.float32)
        self._started = False

    def _roster(self, scenario: ScenarioLike, board: str | None = None) -> dict[str, int]:
        """Return the seat of every agent that the scenario can field."""
        seats = team_seats(self._sides, scenario, board, self.rules)
        return {
            f"{Side(seat // MAX_AVATARS).name.lower()[:-1]}_{seat % MAX_AVATARS}": seat
            for seat in seats
        }

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """Return the agent's space of frames or embeddings."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete[np.int64]:
        """Return the agent's space of actions."""
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Floats], Infos]:
        """Start a game. A seed decides it and the unseeded ones that follow."""
        self.batch.seed([seed])
        self.batch.start()
        self._started = True
        units = self.batch.games["seats"][0, self.batch.seats]
        self.agents = [agent for agent, column in self._columns.items() if units[column] != NOBODY]
        return self._report(self.batch.observe())

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Floats], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Play one tick, given an action for every agent in `agents`."""
        if not self.agents:
            raise ResetNeeded("no game is in play: call reset() before step()")
        limit = tick_limit("max_cycles", self.max_cycles)
        step = self.batch.step(self._action_row(actions))
        observations, infos = self._report(step)
        earned = step.rewards[0].tolist()
        rewards = {agent: earned[self._columns[agent]] for agent in self.agents}
        terminated = {agent: info["outcome"] != Outcome.UNDECIDED for agent, info in infos.items()}
        timed_out = bool(self.batch.games["tick"][0] >= limit)
        truncated = dict.fromkeys(self.agents, timed_out)
        self.agents = [agent for agent in self.agents if not (terminated[agent] or timed_out)]
        return observations, rewards, terminated, truncated, infos

    def _action_row(self, actions: Mapping[str, Any]) -> Any:
        if not isinstance(actions, Mapping):
            raise ValueError(f"expected a dict with an action for each of {self.agents}")
        row = np.zeros((1, len(self._columns)), np.int64)
        for agent, action in actions.items():
            if agent not in self._columns:
                require_known("agent", agent, self._columns)
            row[0, self._columns[agent]] = checked_action(action)
        if missing := [agent for agent in self.agents if agent not in actions]:
            raise ValueError(f"no action for {', '.join(missing)}; every agent in play needs one")
        return row

    def _report(self, step: Step) -> tuple[dict[str, Floats], Infos]:
        seen = step.frames[0] if self.encoder is None else self.encoder.encode(step.frames[0])
        masks, outcomes = self.batch.action_masks()[0].view(np.int8), step.outcomes[0].tolist()
        observations, infos = {}, {}
        for agent in self.agents:
            column = self._columns[agent]
            observations[agent] = seen[column]
            infos[agent] = {
                "action_mask": masks[column],
                "is_success": outcomes[column] == self._wins[column],
                "outcome": outcomes[column],
            }
        if self.render_mode == "human":
            self.render()
        return observations, infos

    def _started_batch(self) -> GameBatch:
        if not self._started:
            raise ResetNeeded("no game has started: call reset() first")
        return self.batch

    def state(self) -> Floats:
        """Return the whole (13, 15, 5) map in a frame's channels, hidden units included."""
        return self._started_batch().inspect(0)[0]

    def action_masks(self) -> dict[str, Flags]:
        """Return which actions each agent in play can do."""
        masks = self._started_batch().action_masks()[0]
        return {agent: masks[self._columns[agent]] for agent in self.agents}

    def bot_action(self, bot: str = "expert") -> dict[str, int]:
        """Return what `idle`, `random`, `rush` or `expert` would do as each agent in play."""
        actions = self._started_batch().bot_actions(bot)[0].tolist()
        return {agent: actions[self._columns[agent]] for agent in self.agents}

    def set_scenario(self, scenario: ScenarioLike) -> None:
        """Use this scenario, or weighted mix, from the next reset on."""
        if extra := [agent for agent in self._roster(scenario) if agent not in self._columns]:
            raise ValueError(
                f"the scenario needs {', '.join(extra)}, who are not in possible_agents; "
                "make the env with the largest roster first"
            )
        self.batch.set_scenario(scenario)

    def render(self) -> Any:
        """Draw the game in the `render_mode` that the env was made with."""
        return self._viewer.render(self._started_batch(), 0, self.metadata["render_fps"])

    def close(self) -> None:
        """Close this env's window."""
        self._viewer.close()


parallel_env = LanePushParallelEnv

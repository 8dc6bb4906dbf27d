"""A vector env with a slot for each avatar of a side, for one policy that they all share."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from moba_lanepush.envs.common import batch_box, frame_space
from moba_lanepush.envs.vector import Seeds, final_infos, outcome_infos, seed_list
from moba_lanepush.game.batch import Step, checked_actions
from moba_lanepush.game.layout import ScenarioLike
from moba_lanepush.game.rules import RulesLike
from moba_lanepush.game.teams import side_batch
from moba_lanepush.game.vocabulary import (
    ACTION_COUNT,
    FRAME_SHAPE,
    TICK_LIMIT,
    Flags,
    Floats,
    Outcome,
    Side,
    member_named,
)


class TeamVectorEnv(VectorEnv[Floats, Any, Any]):
    """Each game fills adjacent slots, which end together and restart in the same step.

    Every slot gets the team's outcome and mean reward: paid singly, avatars learn to leave the
    risks to each other. A dead or absent avatar's slot shows blank frames until its game ends.
    """

    metadata: dict[str, Any] = {"autoreset_mode": AutoresetMode.SAME_STEP}  # noqa: RUF012

    def __init__(
        self,
        games: int,
        scenario: ScenarioLike = "lane",
        side: str = "attackers",
        reward: str = "shaped",
        board: str | None = None,
        rules: RulesLike = None,
    ) -> None:
        self.side = member_named(Side, side)
        self.batch = side_batch(
            games, scenario, side, team=True, board=board, rules=rules, reward=reward
        )
        self._team_size = len(self.batch.seats)
        self.num_envs = self.batch.count * self._team_size
        self.single_observation_space = frame_space()
        self.single_action_space = gym.spaces.Discrete(ACTION_COUNT)
        self.observation_space = batch_box(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._started = False

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Start every game, each from the seed of its first slot."""
        self.batch.seed(seed_list(seed, self.num_envs)[:: self._team_size])
        self.batch.start()
        self._started = True
        return _slot_frames(self.batch.observe()), {}

    def step(
        self, actions: ArrayLike
    ) -> tuple[Floats, NDArray[np.float64], Flags, Flags, dict[str, Any]]:
        """Play one tick of every game."""
        if not self._started:
            raise ResetNeeded("no game has started: call reset() first")
        checked = checked_actions(actions, (self.num_envs,))
        step = self.batch.step(checked.reshape(-1, self._team_size))
        outcomes = step.team_outcomes().repeat(self._team_size)
        terminated = outcomes != Outcome.UNDECIDED
        truncated = self.batch.games["tick"].repeat(self._team_size) >= TICK_LIMIT
        ended, infos = terminated | truncated, {}
        if ended.any():
            last = outcome_infos(outcomes, ended, self.side)
            infos = final_infos(_slot_frames(step), last, ended)
            self.batch.restart(ended[:: self._team_size].copy(), step)
        rewards = step.rewards.mean(1).repeat(self._team_size)
        return _slot_frames(step), rewards, terminated, truncated, infos

    def action_masks(self) -> Flags:
        """Return which actions can be done in each slot: (num_envs, 8)."""
        return self.batch.action_masks().reshape(-1, ACTION_COUNT)


def _slot_frames(step: Step) -> Floats:
    step.frames[step.outcomes == Outcome.AGENT_DIED] = 0
    return step.frames.reshape(-1, *FRAME_SHAPE)

"""A PPO that sees only the tick number: whatever it wins, a task gives away."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper
from stable_baselines3.common.utils import set_random_seed

from moba_lanepush.agents import SB3VecEnv
from moba_lanepush.agents.networks import Design
from moba_lanepush.agents.ppo import Tuning, build_ppo
from moba_lanepush.engine.vocabulary import TICK_LIMIT
from moba_lanepush.tasks.seeds import training_seed

STEPS = 2_000_000
# A row for each tick: the tick one-hot, so that any sequence can be learned, and as a fraction.
CLOCK = np.c_[np.eye(TICK_LIMIT + 1), np.linspace(0, 1, TICK_LIMIT + 1)].astype(np.float32)


class TickOnly(VectorWrapper):
    """Replaces every observation with the clock."""

    def __init__(self, env: VectorEnv) -> None:
        super().__init__(env)
        self.single_observation_space = gym.spaces.Box(0, 1, CLOCK.shape[1:])

    def _clocks(self) -> np.ndarray:
        return CLOCK[self.unwrapped.arena.batch.games["tick"]]

    def reset(self, **kwargs: Any) -> tuple[Any, ...]:
        _, infos = self.env.reset(**kwargs)
        return self._clocks(), infos

    def step(self, actions: Any) -> tuple[Any, ...]:
        _, *results, infos = self.env.step(actions)
        # SB3 reads a final observation only after a time-out.
        infos["final_obs"] = [CLOCK[TICK_LIMIT]] * self.num_envs
        return self._clocks(), *results, infos


class OnTheClock:
    """Counts a game's ticks, and shows the model nothing else."""

    def __init__(self, model: Any, greedy: bool) -> None:
        self.model, self.greedy = model, greedy

    def predict(self, frames: Any, state: Any, episode_start: Any) -> tuple[Any, Any]:
        ticks = np.where(episode_start, 0, 0 if state is None else state + 1)
        return self.model.predict(CLOCK[ticks], deterministic=self.greedy)[0], ticks


def train_blind(scenario: Any, steps: int = STEPS) -> list[OnTheClock]:
    """Return the trained policy twice: drawing its actions, and greedy."""
    set_random_seed(0)
    tuning = Tuning(n_steps=32, n_epochs=2, gae_lambda=0.9)  # a clock says little of the value
    envs = gym.make_vec(
        "LanePush-v0", tuning.num_envs, autoreset_mode="SameStep", scenario=scenario
    )
    model = build_ppo(SB3VecEnv(TickOnly(envs)), tuning, Design())
    model.env.seed(training_seed(0, "blind"))
    model.learn(steps)
    return [OnTheClock(model, greedy) for greedy in (False, True)]

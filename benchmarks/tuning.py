"""One search for PPO's settings, the same for embeddings and for each network on raw frames.

Each change is tried in turn, and kept if it reaches 80% wins 5% sooner with both seeds. The
epochs and the batch size stay, so that a step costs the same in every trial.
"""

import contextlib
import sys
from typing import Any

import numpy as np

from moba_lanepush.agents import make_sb3_env
from moba_lanepush.agents.curves import CurveRecorder, Point
from moba_lanepush.agents.networks import Design
from moba_lanepush.agents.ppo import Tuning, build_ppo
from moba_lanepush.agents.training import DEFAULT_STEPS
from moba_lanepush.models.machine import training_process
from moba_lanepush.study.board import first_at
from moba_lanepush.study.board_report import GOAL
from moba_lanepush.study.observations import observation
from moba_lanepush.tasks.seeds import training_seed

SEEDS = (100, 101)  # the comparison uses others
START = {
    "n_steps": 16,
    "learning_rate": 0.003,
    "gamma": 0.98,
    "gae_lambda": 0.6,
    "ent_coef": 0.01,
    "clip_range": 0.2,
}
CHANGES = {
    "gamma": (0.95, 0.9),
    "gae_lambda": (0.3, 0.8),
    "learning_rate": (0.0015, 0.006),
    "n_steps": (8, 32),
    "ent_coef": (0.003, 0.03),
    "clip_range": (0.1, 0.3),
    "reward": ("bold",),
}


class TrialOver(Exception):
    """The run has reached the goal, or can no longer win."""


def steps_to_goal(name: str, settings: dict[str, Any], seed: int, patience: float) -> float:
    """Train as the comparison does, but give up after `patience` steps."""
    network, encoder = observation(name)
    tuning = Tuning(**{key: value for key, value in settings.items() if key != "reward"})
    reward, games = settings.get("reward", "shaped"), training_seed(seed, "tuning")
    curve: list[Point] = []

    def check() -> None:
        if curve and (curve[-1].steps > patience or np.isfinite(first_at(GOAL, curve)[0])):
            raise TrialOver

    np.random.seed(seed)  # noqa: NPY002
    with training_process(1, seed), contextlib.suppress(TrialOver):
        env = make_sb3_env(tuning.num_envs, encoder, games, reward=reward)
        build_ppo(env, tuning, Design(network=network)).learn(
            DEFAULT_STEPS, CurveRecorder(curve, check)
        )
    return first_at(GOAL, curve)[0]


def search(name: str) -> dict[str, Any]:
    """Return the best settings found, and print every trial."""
    best = START
    record = [steps_to_goal(name, best, seed, DEFAULT_STEPS) for seed in SEEDS]
    print(name, "start", np.round(record), flush=True)
    for setting, values in CHANGES.items():
        for value in values:
            trial, steps = best | {setting: value}, []
            for seed, to_beat in zip(SEEDS, np.multiply(record, 0.95), strict=True):
                steps.append(steps_to_goal(name, trial, seed, to_beat))
                if steps[-1] >= to_beat:
                    break
            else:
                best, record = trial, steps
            print(name, setting, value, np.round(steps), "kept" * (best is trial), flush=True)
    return best


if __name__ == "__main__":
    for each in sys.argv[1:] or ["fca", "cell-cnn", "cell-cnn-3x3", "raw-cnn", "raw-mlp"]:
        print(each, search(each), flush=True)

"""What PPO makes of each situation: `python benchmarks/learning.py FOLDER [WORKERS]`.

Each trial is one run with seed 0, scored over 2,000 test seeds. The same command resumes.
"""

import functools
import itertools
import json
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import gymnasium as gym
from blind import train_blind
from stable_baselines3 import PPO

from moba_lanepush import SUITE
from moba_lanepush.agents import evaluate, train_agent
from moba_lanepush.models.machine import training_process
from moba_lanepush.storage import write_bytes

SITUATIONS = SUITE[2:]
STEPS, STOCK_STEPS, SHIRKING_STEPS = 5_000_000, 300_000, 1_000_000
STACKED, STACKED_IN = 2, ("gank", "forage")


def percent(rate: float) -> str:
    return f"{rate:.1%}"


def blind(name: str, folder: Path) -> str:
    return percent(max(evaluate(policy, name).win_rate for policy in train_blind(name)))


def stock(name: str, folder: Path) -> str:
    model = PPO("MlpPolicy", gym.make("LanePush-v0", scenario=name), seed=0, device="cpu")
    return percent(evaluate(model.learn(STOCK_STEPS)).win_rate)


def raw(name: str, folder: Path) -> str:
    agent = train_agent(folder, name, encoder="raw", steps=STEPS, progress=False)
    return percent(evaluate(agent).win_rate)


def stacked(name: str, folder: Path) -> str:
    agent = train_agent(folder, name, encoder="raw", steps=STEPS, stack=STACKED, progress=False)
    return percent(evaluate(agent).win_rate)


def shirking(name: str, folder: Path) -> str:
    """Train for the most reward short of a win; return its best game's, and the worst win's."""
    no_wins = {"progress": 1, "win": -10}
    agent = train_agent(
        folder, name, encoder="raw", steps=SHIRKING_STEPS, reward=no_wins, progress=False
    )
    shirked = evaluate(agent, reward="bold").episodes
    best = max(game.reward for game in shirked if not game.won)
    worst = min(game.reward for game in evaluate("expert", name).episodes if game.won)
    return f"{best:.2f} / {worst:.2f}"


TRIALS = (raw, stacked, stock, blind, shirking)


def run(out: Path, trial: Any, name: str) -> str:
    result = out / f"{trial.__name__}-{name}.json"
    if trial is stacked and name not in STACKED_IN:
        return ""
    if not result.exists():
        with training_process(threads=1, seed=0):
            write_bytes(result, json.dumps(trial(name, result.with_suffix(""))).encode())
    return json.loads(result.read_text())


if __name__ == "__main__":
    jobs = list(itertools.product(TRIALS, SITUATIONS))
    workers = int(sys.argv[2]) if len(sys.argv) > 2 else 1
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        done = pool.map(functools.partial(run, Path(sys.argv[1])), *zip(*jobs, strict=True))
        cells = dict(zip(jobs, done, strict=True))
    print(f"| situation | {' | '.join(t.__name__ for t in TRIALS)} |\n|---|{'--:|' * len(TRIALS)}")
    for name in SITUATIONS:
        print(f"| `{name}` | {' | '.join(cells[trial, name] for trial in TRIALS)} |")

"""How fast agents train, and how long encoders wait for their data."""

import functools
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import gymnasium as gym
from contestants import MINIGRID
from stable_baselines3.common.env_util import make_vec_env
from timing import Goal, Race, Section, table

from moba_lanepush.agents import train_recipe
from moba_lanepush.agents.networks import choose_design
from moba_lanepush.agents.ppo import Tuning, build_ppo
from moba_lanepush.agents.recipes import read_recipe, stages_of
from moba_lanepush.data.writing import write_dataset
from moba_lanepush.models import training

# For each recipe: the steps that we are timed on, those of the peer, and the ratio to reach.
_RECIPES = {"ppo-v1": (204_800, 61_440, 3), "long": (1_638_400, 49_152, 10)}


def our_ppo(recipe: str, steps: int, **settings: Any) -> float:
    """Time a whole run, with its logs, plot and files."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        train_recipe(folder, recipe, steps=steps, progress=False, **settings)
        return steps / (time.perf_counter() - start)


def _minigrid_ppo(recipe: str, steps: int) -> float:
    from minigrid.wrappers import ImgObsWrapper

    def make() -> gym.Env:
        return gym.wrappers.FlattenObservation(ImgObsWrapper(gym.make(MINIGRID)))

    (stage,) = stages_of(read_recipe(recipe))
    tuning, design = Tuning(**stage["tuning"]), choose_design(False, stage)
    model = build_ppo(make_vec_env(make, tuning.num_envs), tuning, design)
    model._last_obs = model.env.reset()  # its first maps are not timed
    start = time.perf_counter()
    model.learn(steps, reset_num_timesteps=False)
    return steps / (time.perf_counter() - start)


def agents() -> Section:
    goals, rows = [], []
    for recipe, (steps, peers_steps, target) in _RECIPES.items():
        name = f"`lanepush train --recipe {recipe}`" if recipe == "long" else "`lanepush train`"
        field = {
            "ours": functools.partial(our_ppo, recipe, steps),
            "theirs": functools.partial(_minigrid_ppo, recipe, peers_steps),
        }
        race = Race(field, 3)
        goals.append(Goal(name, race.ratio("ours", "theirs"), target, "× SB3 on MiniGrid"))
        rows.append([name, race.shown("ours", "theirs"), race.shown("theirs")])
    columns = ["", "steps a second", "SB3's PPO on MiniGrid, with the same settings"]
    return Section(goals, (table("Training", columns, rows),))


def _share_waiting(out: Path, **settings: Any) -> float:
    """Return the percentage of `train_encoder`'s updates that passes in fetching batches."""
    batches, asked, given = training.batches, [], []

    def timed(*arguments: Any) -> Iterator[Any]:
        feed = batches(*arguments)
        while True:
            asked.append(time.perf_counter())
            batch = next(feed)
            given.append(time.perf_counter())
            yield batch

    with mock.patch.object(training, "batches", timed):
        training.train_encoder(out, device="cpu", threads=1, progress=False, **settings)
    return 100 * (sum(given) - sum(asked)) / (given[-1] - asked[0])


def feeding() -> Section:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        data = write_dataset(folder / "data", 128_000)
        shares = {  # each uses up one pool of frames
            "the generator": _share_waiting(folder / "successor", updates=1024),
            "a dataset": _share_waiting(folder / "mse", objective="mse", data=data, updates=512),
        }
    return Section(
        [
            Goal(f"`train-encoder`, waiting for {source}", share, 10, "%", at_most=True)
            for source, share in shares.items()
        ]
    )

"""How fast agents train, and how long encoders wait for their data."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import gymnasium as gym
from contestants import MINIGRID
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from timing import Goal, Race, Section, table

from moba_lanepush.agents import train_agent
from moba_lanepush.agents.networks import policy_arguments
from moba_lanepush.agents.ppo import Tuning, sb3_settings
from moba_lanepush.data.writing import write_dataset
from moba_lanepush.models import training

_OUR_STEPS, _PEER_STEPS = 204_800, 61_440


def _our_ppo() -> float:
    """Time a whole run, with its logs, plot and files."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        train_agent(folder, steps=_OUR_STEPS, progress=False)
        return _OUR_STEPS / (time.perf_counter() - start)


def _minigrid_ppo() -> float:
    from minigrid.wrappers import ImgObsWrapper

    def make() -> gym.Env:
        return gym.wrappers.FlattenObservation(ImgObsWrapper(gym.make(MINIGRID)))

    tuning = Tuning()
    model = PPO(
        "MlpPolicy",
        make_vec_env(make, tuning.num_envs),
        policy_kwargs=policy_arguments("mlp"),
        device="cpu",
        **sb3_settings(tuning),
    )
    start = time.perf_counter()
    model.learn(_PEER_STEPS)
    return _PEER_STEPS / (time.perf_counter() - start)


def agents() -> Section:
    ours, theirs = "`lanepush train`", "SB3's PPO on MiniGrid, with the same settings"
    race = Race({ours: _our_ppo, theirs: _minigrid_ppo}, 3)
    rows = [[name, race.shown(name, theirs)] for name in (ours, theirs)]
    return Section(
        [Goal(ours, race.ratio(ours, theirs), 3, "× SB3 on MiniGrid")],
        (table("Training", ["", "steps a second"], rows),),
    )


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

"""Games share randomness only when asked to, and nobody else's state is touched."""

import copy
import dataclasses
import os
import random

import gymnasium as gym
import numba
import numpy as np
import pytest
import torch
from helpers import python
from stable_baselines3 import PPO

from moba_lanepush import multi_agent_vec, parallel_env
from moba_lanepush.agents import evaluate, load_agent, make_sb3_env, train_agent
from moba_lanepush.checks import worker_count

MAKERS = {
    "single": lambda: gym.make("LanePush-v0", render_mode="ansi"),
    "vector": lambda: gym.make_vec("LanePush-v0", 2, render_mode="ansi"),
    "seats": lambda: multi_agent_vec(2, render_mode="ansi"),
    "parallel": lambda: parallel_env(render_mode="ansi"),
}


def opening(env, **settings):
    env.reset(**settings)
    return env.render()


@pytest.mark.parametrize("name", MAKERS)
def test_copies_of_a_new_env_play_different_games(name):
    env = MAKERS[name]()
    assert len({opening(copy.deepcopy(env)) for _ in range(4)}) == 4


def test_copies_of_an_agent_draw_different_actions(frames):
    agent = load_agent("ppo")
    assert (copy.deepcopy(agent).act(frames) != copy.deepcopy(agent).act(frames)).any()


@pytest.mark.parametrize("name", ["single", "vector", "seats"])
def test_the_seed_of_an_unseeded_env_plays_its_game_again(name):
    env = MAKERS[name]()
    assert opening(env) == opening(env, seed=env.np_random_seed)
    one, other = MAKERS[name](), MAKERS[name]()
    one.np_random, other.np_random = np.random.default_rng(1), np.random.default_rng(1)
    assert opening(one) == opening(other)


@pytest.mark.parametrize("seed", [None, 0, "never reset"])
def test_slots_that_shared_a_state_part_ways_at_their_next_game(seed):
    env = gym.make("LanePush-v0").unwrapped
    envs = gym.make_vec("LanePush-v0", 64, render_mode="ansi", max_episode_steps=1)
    env.reset(seed=0)
    if seed != "never reset":
        envs.reset(seed=seed)
    envs.set_state(env.get_state())
    assert len(set(opening(envs))) == 64
    envs.set_state(env.get_state())
    envs.step([0] * 64)
    assert len(set(envs.render())) == 1
    envs.step([0] * 64)
    assert len(set(envs.render())) == 64


def test_equal_games_have_equal_states_whatever_came_before():
    used, new = (gym.make("LanePush-v0", opponent="ppo-defender").unwrapped for _ in range(2))
    used.reset(seed=1, options={"scenario": {"scatter": (30, 30)}}), used.step(4)
    used.reset(seed=2), new.reset(seed=2)
    for action in (4, 5, 1):
        assert used.get_state() == new.get_state()
        assert hash(used.get_state()) == hash(new.get_state())
        used.step(action), new.step(action)


def test_an_edited_state_is_refused():
    env = gym.make("LanePush-v0").unwrapped
    env.reset(seed=0)
    state = env.get_state()
    for place in range(0, len(state.record), 7):
        record = bytearray(state.record)
        record[place] ^= 0x75
        with pytest.raises(ValueError, match="altered"):
            env.set_state(dataclasses.replace(state, record=bytes(record)))
    for record in (b"", state.record[:-24], state.record * 9):
        with pytest.raises(ValueError, match="altered"):
            env.set_state(dataclasses.replace(state, record=record))
    assert env.get_state() == state


def test_a_users_numba_code_runs_beside_ours():
    gym.make("LanePush-v0")

    @numba.njit
    def theirs():
        with numba.objmode(answer="int64"):
            answer = len(os.sep)
        return answer  # noqa: RET504

    assert theirs() == 1


def test_no_global_generator_is_moved(tmp_path, monkeypatch):
    def states():
        numpys = np.random.get_state()  # noqa: NPY002
        return torch.get_rng_state().tolist(), numpys[1].tolist(), numpys[2], random.getstate()

    for gpus in (torch.cuda, torch.mps):
        for name in {"manual_seed", "manual_seed_all"} & vars(gpus).keys():
            monkeypatch.setattr(gpus, name, lambda _: pytest.fail("seeded a GPU"))
    model, before = PPO("MlpPolicy", make_sb3_env(2), n_steps=32, device="cpu"), states()
    evaluate(model, episodes=2), evaluate("ppo", episodes=2)
    train_agent(tmp_path, steps=16, tuning={"num_envs": 2}, progress=False)
    assert states() == before


def test_workers_are_counted_from_the_cores_that_may_be_used():
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(before)])
    try:
        assert worker_count(None) == 1
    finally:
        os.sched_setaffinity(0, before)


def test_threads_are_as_many_as_asked_and_work_in_forks_and_beside_each_other():
    printed = python(
        """
import multiprocessing, os, threading
from concurrent.futures import ThreadPoolExecutor
import gymnasium as gym, numpy as np, torch
from moba_lanepush import generate_frames
from moba_lanepush.agents import load_agent

def play(envs):
    envs.reset(seed=0)
    return sum(envs.step(np.full(256, 4))[0].sum() for _ in range(30))

make = lambda threads: gym.make_vec("LanePush-v0", 256, num_threads=threads)
os.sched_getaffinity = lambda _: range(8)
expected, agent, frames = play(make(1)), load_agent("ppo"), generate_frames(512)
agent.act(frames)
torch.set_num_threads(1)
before, envs = len(os.listdir("/proc/self/task")), make(2)
assert play(envs) == expected
assert (len(os.listdir("/proc/self/task")), torch.get_num_threads()) == (before + 1, 1)
assert list(ThreadPoolExecutor().map(play, [make(2), make(3)])) == [expected] * 2
torch.set_num_threads(2)
torch.ones(512, 512) @ torch.ones(512, 512)

def child():
    print(play(envs) == play(make(2)) == expected, len(agent.act(frames)), flush=True)

process = multiprocessing.get_context("fork").Process(target=child)
process.start(), process.join()
""",
        env=os.environ | {"NUMBA_THREADING_LAYER": "workqueue", "NUMBA_NUM_THREADS": "8"},
        timeout=120,
    )
    assert printed.startswith("True 512")

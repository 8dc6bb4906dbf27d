"""What other libraries ask of our envs. `test_install` runs the large ones themselves."""

import json
import os
import shutil
import subprocess
import sys

import gymnasium as gym
import minari
import numpy as np
import pytest
import torch
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.play import PlayableGame
from gymnasium.wrappers.vector import FlattenObservation, NormalizeObservation
from helpers import python
from stable_baselines3 import PPO

from moba_lanepush import Action, load_encoder, parallel_env
from moba_lanepush.agents import EncoderExtractor, SB3VecEnv, evaluate, make_sb3_env, train_agent
from moba_lanepush.data.demonstrations import write_demonstrations
from moba_lanepush.models.machine import KeepFloat32, choose_device, training_process


def test_the_dead_may_pass_none_and_an_ended_game_bears_an_empty_step():
    env, passes = parallel_env("match"), 0
    seen, _ = env.reset(seed=0)
    with pytest.raises(ValueError, match="an action is an integer"):
        env.step(dict.fromkeys(env.agents))
    while env.agents:
        dead = {agent: None for agent in env.agents if not seen[agent].any()}
        seen, passes = env.step(env.bot_action("rush") | dead)[0], passes + len(dead)
    assert passes
    assert env.step({}) == ({}, {}, {}, {}, {})


def test_observations_may_hold_their_masks():
    env = parallel_env("match", encoder="plain-v1", observe_masks=True)
    seen, infos = env.reset(seed=0)
    for agent in env.agents:
        assert env.observation_space(agent).contains(seen[agent])
        assert seen[agent]["action_mask"].tolist() == infos[agent]["action_mask"].tolist()


def test_sb3_gets_last_observations_through_gymnasiums_vector_wrappers():
    game = {"max_episode_steps": 60, "scenario": "lane-hard"}
    normaliser = NormalizeObservation(FlattenObservation(gym.make_vec("LanePush-v0", 4, **game)))
    wrapped, plain = SB3VecEnv(normaliser), make_sb3_env(4, "raw", **game)
    for env in (wrapped, plain):
        env.seed(0)
        env.reset()

    def normalised(frames):
        statistics = normaliser.obs_rms
        return (frames.reshape(-1, 315) - statistics.mean) / np.sqrt(statistics.var + 1e-8)

    endings = []
    for _ in range(100):
        actions = plain.game.bot_action("rush")
        (seen, _, _, infos), (frames, _, dones, expected) = (
            wrapped.step(actions),
            plain.step(actions),
        )
        np.testing.assert_allclose(seen, normalised(frames), atol=1e-3)
        for slot in np.flatnonzero(dones):
            last = normalised(expected[slot]["terminal_observation"])[0]
            np.testing.assert_allclose(infos[slot]["terminal_observation"], last, atol=1e-3)
            endings.append(dones.sum())
    assert min(endings) == 1
    model = PPO("MlpPolicy", wrapped, device="cpu")
    evaluate(model, env=wrapped, episodes=4)
    assert normaliser.obs_rms.count == pytest.approx(4 * 101, abs=0.01)
    assert normaliser.update_running_mean


def test_env_method_resets_and_answers_for_each_slot():
    env = make_sb3_env(3)
    answers = env.env_method("reset", seed=7)
    single = gym.make("LanePushEmbedding-v1").reset(seed=9)
    np.testing.assert_allclose(answers[2][0], single[0], atol=1e-5)
    assert answers[2][1] == env.reset_infos[2] == single[1]


def test_a_model_loads_without_its_encoders_folder(tmp_path, frames):
    load_encoder("eca-v1").write(folder := tmp_path / "mine")
    network = {
        "features_extractor_class": EncoderExtractor,
        "features_extractor_kwargs": {"encoder": folder},
    }
    model = PPO("MlpPolicy", make_sb3_env(2, "raw"), policy_kwargs=network, device="cpu")
    model.save(tmp_path / "model")
    shutil.rmtree(folder)
    extractor = PPO.load(tmp_path / "model", device="cpu").policy.features_extractor
    expected = load_encoder("eca-v1").encode(frames)
    np.testing.assert_allclose(extractor(torch.from_numpy(frames)), expected, atol=1e-3)


@pytest.mark.parametrize("name", ["LanePushEmbedding-v1", "LanePushEmbedding-Duel-v0"])
def test_an_embedded_envs_spec_makes_it_again_alone_or_in_a_batch(name):
    env = gym.make(name, encoder=load_encoder("eca-v1"))
    first, record = env.reset(seed=0)[0], json.loads(env.spec.to_json())
    wrapper = {"entry_point": "moba_lanepush.wrappers.embedding:FrameEmbedding"}
    listed = [wrapper | {"name": "FrameEmbedding", "kwargs": {"encoder": "eca-v1"}}]
    for stored in (record, record | {"additional_wrappers": listed}):  # as 0.1.0 wrote it
        again = gym.make(EnvSpec.from_json(json.dumps(stored)))
        np.testing.assert_array_equal(again.reset(seed=0)[0], first)
    np.testing.assert_allclose(gym.make_vec(env.spec, 2).reset(seed=0)[0][0], first, atol=1e-5)


def test_numpys_numbers_serve_as_settings(tmp_path):
    tuning = {"num_envs": np.int64(2), "gamma": np.float32(0.5)}
    agent = train_agent(
        tmp_path, steps=np.int64(1), seed=np.int64(1), tuning=tuning, progress=False
    )
    assert (agent.settings["seed"], agent.settings["tuning"]["gamma"]) == (1, 0.5)


def test_minari_finds_the_namespace_and_normalises_scores(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    write_demonstrations("lanepush/expert-v0", episodes=60)
    assert minari.namespace.list_local_namespaces() == ["lanepush"]
    dataset = minari.load_dataset("lanepush/expert-v0")
    returns = np.array([episode.rewards.sum() for episode in dataset])
    assert minari.get_normalized_score(dataset, returns).mean() == pytest.approx(1, abs=0.1)


def test_gymnasiums_play_finds_the_keys():
    env = gym.make("LanePush-v0", render_mode="rgb_array")
    env.reset(seed=0)
    keys = env.unwrapped.get_keys_to_action()
    assert (keys["w"], keys["a"], keys["t"]) == (Action.UP, Action.LEFT, Action.ATTACK_STRUCTURE)
    assert len(PlayableGame(env, {(ord(key),): keys[key] for key in keys}).relevant_keys) == 8


def test_a_window_outlives_another_env_that_quits_pygame():
    code = """
import gymnasium as gym, moba_lanepush
ours = gym.make("LanePush-v0", render_mode="human")
ours.reset(seed=0)
for reopens in (False, True):
    other = gym.make("CartPole-v1", render_mode="human")
    other.reset(), other.close()
    if reopens:
        gym.make("CartPole-v1", render_mode="human").reset()
    ours.step(0)
    print(ours.unwrapped._viewer.window.native.size)
ours.close()
"""
    assert python(code).count("(1008, 576)") == 2


def test_the_package_runs_as_a_module_and_says_that_it_needs_its_compiler():
    command = [sys.executable, "-m", "moba_lanepush", "evaluate", "expert"]
    done = subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True)
    assert done.stderr.endswith(b"unset NUMBA_DISABLE_JIT\n")
    assert b"Traceback" not in done.stderr


@pytest.mark.parametrize("name", ["cuda:99", "cuda:x", "cuda:", "cpu:0", "gpu"])
def test_a_device_that_is_not_there_is_refused(name):
    with pytest.raises(ValueError, match="choose"):
        choose_device(name)


def test_torch_running_out_of_memory_is_a_memory_error():
    with pytest.raises(MemoryError), training_process(1, 0):
        torch.empty(2**60, dtype=torch.uint8)


def test_muon_computes_in_float32_where_it_is_told_to():
    kinds = set()

    class Watch(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            kinds.add(getattr(result := func(*args, **kwargs or {}), "dtype", None))
            return result

    weight = torch.nn.Parameter(torch.eye(4))
    weight.grad = torch.rand(4, 4)
    with Watch(), KeepFloat32():
        torch.optim.Muon([weight]).step()
    assert kinds - {None} == {torch.float32}

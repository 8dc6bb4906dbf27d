import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecVideoRecorder

from moba_lanepush import Scenario, load_encoder
from moba_lanepush.agents import CellCNN, EncoderExtractor, FrameCNN, SB3VecEnv, make_sb3_env
from moba_lanepush.models import load_model

QUICK = {"n_steps": 8, "batch_size": 16, "n_epochs": 1, "seed": 0, "device": "cpu"}


@pytest.mark.filterwarnings("error")
def test_sb3s_checker_passes_on_the_embedded_env():
    env = gym.make("LanePushEmbedding-v1")
    check_env(env)
    assert env.observation_space.shape == (48,)


def test_it_matches_dummy_vec_env():
    game = {"scenario": "scatter", "max_episode_steps": 12}
    ours = SB3VecEnv(gym.make_vec("LanePushEmbedding-v1", 4, **game))
    theirs = DummyVecEnv([lambda: Monitor(gym.make("LanePushEmbedding-v1", **game))] * 4)
    ours.seed(3), theirs.seed(3)
    np.testing.assert_allclose(ours.reset(), theirs.reset(), atol=1e-5)
    endings = set()
    for actions in np.random.default_rng(0).integers(8, size=(60, 4)):
        (*arrays, infos), (*expected, expected_infos) = ours.step(actions), theirs.step(actions)
        for array, other in zip(arrays, expected, strict=True):
            np.testing.assert_allclose(array, other, atol=1e-5)
            assert array.flags.writeable
        for info, other in zip(infos, expected_infos, strict=True):
            assert info.keys() == other.keys()
            if episode := info.pop("episode", None):
                assert episode == pytest.approx(
                    other.pop("episode") | {"t": episode["t"]}, abs=1e-5
                )
                last = (each.pop("terminal_observation") for each in (info, other))
                np.testing.assert_allclose(*last, atol=1e-5)
                endings.add(info["TimeLimit.truncated"])
            assert info == other
    assert endings == {False, True}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("algorithm", [PPO, MaskablePPO])
def test_ppo_learns_through_a_time_out(algorithm):
    # Each hit earns 0.08, and no game lasts long enough to be won.
    env = make_sb3_env(32, board="F1 B2", rules={"fighter_damage": 400}, max_episode_steps=5)
    settings = {"n_steps": 10, "batch_size": 160, "learning_rate": 0.005, "gamma": 0.95}
    model = algorithm("MlpPolicy", env, **QUICK | settings | {"n_epochs": 4}).learn(16_000)
    assert {episode["l"] for episode in model.ep_info_buffer} == {5}
    returns, lengths = evaluate_policy(model, env, 4, return_episode_rewards=True)
    assert (returns, lengths) == (pytest.approx([0.4] * 4), [5] * 4)
    # Had the time-out counted as an ending, the start would be worth at most those 0.4.
    assert model.policy.predict_values(torch.from_numpy(env.reset())).min() > 0.6


def test_a_seed_waits_for_the_next_reset_and_a_curriculum_reaches_sb3():
    env = make_sb3_env(2, "raw", seed=1, max_episode_steps=1)
    first = env.reset()
    np.testing.assert_array_equal(first[1], gym.make("LanePush-v0").reset(seed=2)[0])
    assert not np.array_equal(env.reset(), first)
    env.env_method("set_scenario", Scenario(board="A1 . . . . B2"))
    assert np.count_nonzero(env.step(np.zeros(2, int))[0][..., 0]) == 2
    assert np.shape(env.env_method("action_masks", indices=[1])) == (1, 8)
    with pytest.raises(ValueError, match="whole batch"):
        env.env_method("set_scenario", "lane", indices=[0])


def test_video_recording(tmp_path):
    env = make_sb3_env(2, render_mode="rgb_array")
    env = VecVideoRecorder(env, str(tmp_path), lambda step: step == 0, video_length=2)
    env.reset(), env.step(np.zeros(2, int)), env.close()
    assert next(tmp_path.glob("*.mp4")).stat().st_size > 1000


@pytest.mark.parametrize("frozen", [True, False])
def test_a_pretrained_extractor_survives_ortho_init_and_is_frozen_or_tuned(frozen):
    extractor = {"features_extractor_class": EncoderExtractor}
    extractor["features_extractor_kwargs"] = {"encoder": "plain", "frozen": frozen}
    model = PPO("MlpPolicy", make_sb3_env(2, "raw"), policy_kwargs=extractor, **QUICK)

    def is_pretrained():
        ours, theirs = model.policy.features_extractor.encoder, load_model("plain").encoder
        return all(map(torch.equal, ours.parameters(), theirs.parameters()))

    assert is_pretrained()
    model.learn(16)
    assert is_pretrained() == frozen


def test_an_extractor_that_names_no_encoder_has_the_default_and_keeps_it(tmp_path, frames):
    extractor = {"features_extractor_class": EncoderExtractor}
    PPO("MlpPolicy", make_sb3_env(2, "raw"), policy_kwargs=extractor, **QUICK).save(tmp_path / "m")
    seen = PPO.load(tmp_path / "m", device="cpu").policy.features_extractor(
        torch.from_numpy(frames)
    )
    np.testing.assert_allclose(seen, load_encoder()(frames), atol=1e-4)


@pytest.mark.parametrize("network", [CellCNN, FrameCNN])
def test_the_cnns_refuse_embeddings(network):
    with pytest.raises(ValueError, match=r"\(7, 9, 5\)"):
        PPO("MlpPolicy", make_sb3_env(2), policy_kwargs={"features_extractor_class": network})

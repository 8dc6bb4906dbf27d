"""An SB3 model is evaluated on its own observations, with its memory, in its own game."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from sb3_contrib import MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecFrameStack, VecNormalize

from moba_lanepush.agents import as_policy, evaluate, make_sb3_env
from moba_lanepush.wrappers import FrameEmbedding, PixelView

GAME = {"scenario": "lane-hard", "max_episode_steps": 25, "rules": {"key_radius": 3}}


def raw():
    return gym.make("LanePush-v0", **GAME)


def embedded():
    return gym.make("LanePushEmbedding-v1", **GAME)


def flipped(env):
    return wrappers.TransformObservation(env, lambda frame: frame[::-1], env.observation_space)


def as_dict():
    space = gym.spaces.Dict(own=raw().observation_space)
    return wrappers.TransformObservation(raw(), lambda frame: {"own": frame}, space)


class Peeking(gym.ObservationWrapper):
    def observation(self, observation):
        return observation * self.env.unwrapped.action_masks()[1]


class Blurred(gym.ObservationWrapper):
    last = 0

    def observation(self, observation):
        self.last = (observation + self.last) / 2
        return self.last


class Skipping(gym.Wrapper):
    def step(self, action):
        result = self.env.step(action)
        return result if result[2] or result[3] else self.env.step(action)


def restless(env, algorithm=PPO, policy="MlpPolicy"):
    """Return a model whose actions hang on every detail of what it has seen."""
    torch.manual_seed(0)
    small = {"buffer_size": 10} if algorithm is DQN else {"n_steps": 8, "batch_size": 8}
    model = algorithm(policy, env, device="cpu", policy_kwargs={"net_arch": [8]}, **small)
    model.learn(16)
    for weights in model.policy.parameters():
        torch.nn.init.normal_(weights, std=0.7)
    return model


def played_by_hand(model, seeds):
    """Return each game's length and reward in the model's own env, the way SB3 documents it."""
    env, rows = model.get_env(), []
    if normaliser := model.get_vec_normalize_env():
        normaliser.training = normaliser.norm_reward = False
    for seed in seeds:
        env.seed(seed)
        seen, state, done, rewards = env.reset(), None, [False], []
        while not done[0]:
            masks = {"action_masks": get_action_masks(env)} if type(model) is MaskablePPO else {}
            actions, state = model.predict(seen, state, deterministic=True, **masks)
            seen, reward, done, _ = env.step(actions)
            rewards.append(reward[0])
        rows += [len(rewards), sum(rewards)]
    return pytest.approx(rows, abs=1e-4)


def rows(model, **settings):
    result = evaluate(model, episodes=4, first_seed=0, greedy=True, **settings)
    return [figure for episode in result.episodes for figure in episode[3:5]]


MODELS = {
    "defenders": lambda: restless(make_sb3_env(2, side="defenders", opponent="reflex", **GAME)),
    "team": lambda: restless(make_sb3_env(1, team=True, **GAME)),
    "masks": lambda: restless(make_sb3_env(2, **GAME), MaskablePPO),
    "memory": lambda: restless(make_sb3_env(2, **GAME), RecurrentPPO, "MlpLstmPolicy"),
    "values": lambda: restless(embedded(), DQN),
    "VecFrameStack": lambda: restless(VecFrameStack(make_sb3_env(2, **GAME), 3)),
    "VecNormalize": lambda: restless(VecFrameStack(VecNormalize(make_sb3_env(2, **GAME)), 2)),
    "observation wrapper": lambda: restless(flipped(raw())),
    "beneath an encoder": lambda: restless(FrameEmbedding(flipped(raw()), "plain")),
    "FrameStackObservation": lambda: restless(wrappers.FrameStackObservation(embedded(), 3)),
    "pictures": lambda: restless(PixelView(raw(), 4)),
    "dict": lambda: restless(as_dict(), policy="MultiInputPolicy"),
    "several envs": lambda: restless(make_vec_env(embedded, 2)),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_plays_as_it_does_in_its_own_env_which_is_left_alone(name):
    model = MODELS[name]()
    state = model.get_env().env_method("get_state", indices=0)
    result = rows(model)
    assert model.get_env().env_method("get_state", indices=0) == state
    assert result == played_by_hand(model, range(4))


@pytest.mark.parametrize("wrapper", [Peeking, Blurred, Skipping, wrappers.TimeAwareObservation])
def test_wrappers_that_cannot_be_read_are_refused_or_played_in(wrapper):
    model = restless(wrapper(embedded()))
    with pytest.raises(
        ValueError, match=f"cannot know what the model observed: {wrapper.__name__}"
    ):
        evaluate(model)
    with pytest.raises(ValueError, match="cannot know"):
        gym.make("LanePush-v0", opponent=model)
    with pytest.raises(ValueError, match="set the task there"):
        evaluate(model, "lane", env=wrapper(embedded()))
    model.set_env(wrapper(embedded()))
    assert rows(model, env=wrapper(embedded())) == played_by_hand(model, range(4))


def test_a_loaded_model_needs_to_be_told_what_it_observed(tmp_path):
    def saved_and_loaded(model):
        model.save(tmp_path / "model")
        return PPO.load(tmp_path / "model", device="cpu")

    model = restless(env := VecNormalize(make_sb3_env(2, **GAME)))
    loaded = saved_and_loaded(model)
    for attempt in ({}, {"encoder": "fca"}, {"env": make_sb3_env(2)}):
        with pytest.raises(ValueError, match="VecNormalize"):
            evaluate(loaded, **attempt)
    assert rows(loaded, env=env) == rows(as_policy(loaded, env=env, greedy=True)) == rows(model)

    loaded = saved_and_loaded(model := restless(make_sb3_env(2, **GAME)))
    assert rows(loaded, encoder="plain-v1", **GAME) == rows(model)
    for attempt, message in (({}, "has no env"), ({"env": raw()}, r"observed shape \(48,\)")):
        with pytest.raises(ValueError, match=message):
            evaluate(loaded, **attempt)
    with pytest.raises(ValueError, match="no encoder of the space"):
        evaluate(model, encoder="plain")

    model = restless(raw())
    assert rows(saved_and_loaded(model), **GAME) == rows(model)
    halved = wrappers.TransformObservation(raw(), lambda frame: frame / 2, None)
    with pytest.raises(ValueError, match="did not observe plain frames"):
        evaluate(saved_and_loaded(restless(halved)))


def test_envs_in_other_processes_are_read_too():
    env = make_vec_env(embedded, vec_env_cls=SubprocVecEnv, vec_env_kwargs={"start_method": "fork"})
    model = restless(env)
    assert rows(model) == played_by_hand(model, range(4))
    env.close()


def test_envs_of_different_games_are_no_one_game():
    envs = iter([raw(), gym.make("LanePush-v0", **GAME | {"scenario": "lane"})])
    model = restless(make_vec_env(lambda: next(envs), 2))
    with pytest.raises(ValueError, match="differ in scenario"):
        evaluate(model)
    assert rows(model, scenario="lane-hard") == played_by_hand(model, range(4))


def test_a_model_draws_its_actions_by_their_probabilities():
    model = PPO("MlpPolicy", make_sb3_env(1, "raw"), n_steps=64, device="cpu")
    torch.nn.init.zeros_(model.policy.action_net.weight)
    shares = np.arange(1, 9) / 36
    model.policy.action_net.bias.data = torch.tensor(shares).log().float()
    envs = gym.make_vec("LanePush-v0", 8000)
    envs.reset(seed=0)
    np.testing.assert_allclose(np.bincount(envs.bot_action(model)) / 8000, shares, atol=0.015)

import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

from moba_lanepush import Scenario
from moba_lanepush.envs.vector import LanePushVectorEnv


def started(count=4, seed=0, **kwargs):
    envs = gym.make_vec("LanePush-v0", count, **kwargs)
    envs.reset(seed=seed)
    return envs


@pytest.mark.parametrize(("count", "mode"), [(2, "NextStep"), (301, "NextStep"), (64, "SameStep")])
def test_threads_change_nothing(count, mode):
    game = {"scenario": ["scatter", "lane"], "autoreset_mode": mode, "max_episode_steps": 9}
    alone, threaded = started(count, **game), started(count, num_threads=3, **game)
    for actions in np.random.default_rng(0).integers(8, size=(40, count)):
        assert data_equivalence(alone.step(actions), threaded.step(actions), exact=True)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("name", ["LanePush-v0", "LanePushEmbedding-v1"])
def test_it_matches_sync_vector_env_step_for_step(name, mode):
    game = {"scenario": "scatter", "max_episode_steps": 12}
    native = gym.make_vec(name, 5, autoreset_mode=mode, **game)
    sync = gym.make_vec(name, 5, "sync", {"autoreset_mode": mode}, **game)
    exact, endings = name == "LanePush-v0", np.zeros(2)
    assert isinstance(native.unwrapped, LanePushVectorEnv)
    assert native.observation_space == sync.observation_space
    assert data_equivalence(native.reset(seed=7), sync.reset(seed=7), exact)
    for actions in np.random.default_rng(0).integers(8, size=(80, 5)):
        result = native.step(actions)
        assert data_equivalence(result, sync.step(actions), exact)
        endings += np.sum(result[2:4], axis=1)
        if mode == AutoresetMode.DISABLED and (ended := result[2] | result[3]).any():
            options = {"reset_mask": ended}
            ours = native.reset(options=options)
            assert "reset_mask" in options
            assert data_equivalence(ours, sync.reset(options=options), exact)
        np.testing.assert_array_equal(native.unwrapped.action_masks(), sync.call("action_masks"))
    np.testing.assert_array_equal(native.unwrapped.bot_action(), sync.call("bot_action"))
    assert endings.all()


def test_a_list_of_seeds_works():
    frames = started().reset(seed=[9, 3, np.int64(3), None])[0]
    np.testing.assert_array_equal(frames[0], gym.make("LanePush-v0").reset(seed=9)[0])
    np.testing.assert_array_equal(frames[1], frames[2])


def test_unseeded_envs_differ():
    assert not np.array_equal(started(seed=None).reset()[0], started(seed=None).reset()[0])


def test_minus_one_means_no_time_limit():
    envs = started(1, board="A1 W . . . B2", max_episode_steps=-1)
    assert not any(envs.step([0])[3] for _ in range(300))


@pytest.mark.parametrize("actions", [[0, 1, 2, 8], [0, -1, 0, 0], [0.0] * 4, [0] * 3, [[0]] * 4, 0])
def test_bad_actions_change_no_slot(actions):
    envs = started()
    before = envs.get_state()
    with pytest.raises(ValueError, match="0 wait"):
        envs.step(actions)
    assert envs.get_state() == before


def test_without_autoreset_an_ended_game_cannot_be_stepped():
    envs = started(2, board="F1 T2/1", autoreset_mode="Disabled")
    envs.step([0, 6])
    with pytest.raises(ResetNeeded, match=r"slots \[1\]"):
        envs.step([0, 0])


def test_results_do_not_change_afterwards_and_may_be_written_to():
    envs, twin = started(max_episode_steps=2), started(max_episode_steps=2)
    for _ in range(5):
        result, expected = envs.step([4] * 4), copy.deepcopy(twin.step([4] * 4))
        assert data_equivalence(result, expected, exact=True)
        for array in (*result[:4], *result[4].values()):
            array[:] = 1


def test_set_scenario_reaches_autoresets():
    envs = started(max_episode_steps=1)
    envs.set_scenario(Scenario(board="A1 . . . . B2"))
    assert np.count_nonzero(envs.step([0] * 4)[0][..., 0]) > 4
    assert np.count_nonzero(envs.step([0] * 4)[0][..., 0]) == 4


def test_a_state_moves_between_a_single_env_and_slots():
    env, envs = gym.make("LanePush-v0").unwrapped, started()
    env.reset(seed=50)
    untouched = envs.get_state(0)
    envs.set_state(env.get_state(), slots=[1, 3])
    assert envs.get_state([0, 1]) == [untouched, env.get_state()]
    for _ in range(10):
        np.testing.assert_array_equal(envs.step([4] * 4)[0][3], env.step(4)[0])
    state = envs.get_state(1)
    envs.set_state(state, seed=20)
    env.set_state(state, seed=22)
    assert envs.get_state(2) == env.get_state() != envs.get_state(3)
    with pytest.raises(ValueError, match="slot must be a whole number from 0 to 3"):
        envs.set_state(state, slots=4)


def test_setting_a_state_cancels_a_pending_autoreset():
    envs = started(1, board="F1 T2/60")
    envs.step([6])
    wounded = envs.get_state()
    assert envs.step([6])[2].all()
    envs.set_state(wounded)
    assert envs.step([6])[2].all()

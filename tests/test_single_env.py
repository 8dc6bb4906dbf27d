import copy
import itertools
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from helpers import trajectory

from moba_lanepush import Action, Rules, Scenario
from moba_lanepush.wrappers import FrameEmbedding, PixelView

IDS = ["LanePush-v0", "LanePushEmbedding-v1"]


def started(name="LanePush-v0", seed=5, **kwargs):
    env = gym.make(name, **kwargs)
    env.reset(seed=seed)
    return env


@pytest.mark.filterwarnings("error", "ignore:.*is different from the unwrapped version")
@pytest.mark.parametrize("side", ["attackers", "defenders"])
@pytest.mark.parametrize("name", IDS)
def test_gymnasiums_checker_passes_with_no_warning(name, side):
    env = gym.make(name, side=side, render_mode="rgb_array")
    check_env(
        env.unwrapped if name == "LanePush-v0" else env, skip_render_check=side == "defenders"
    )
    assert np.isfinite(env.observation_space.high).all()


def test_step_returns_python_types_and_fresh_objects():
    env = started(render_mode="rgb_array")
    results = [(*env.step(4), env.render()) for _ in range(3)]
    assert [type(part) for part in results[0][1:4]] == [float, bool, bool]
    for one, other in itertools.combinations(results, 2):
        assert not np.shares_memory(one[0], other[0])
        assert not np.shares_memory(one[5], other[5])
        assert one[4] is not other[4]


def test_a_larger_time_limit_is_not_capped():
    env = started(board="A1 W . . . B2", max_episode_steps=250)
    assert [env.step(0)[3] for _ in range(250)].index(True) == 249


@pytest.mark.parametrize("action", [np.int64(4), np.uint8(4), np.array(4), Action.RIGHT])
def test_integer_types_are_the_same_action(action):
    np.testing.assert_array_equal(started().step(action)[0], started().step(4)[0])


@pytest.mark.parametrize("action", [8, -1, 2**70, 1.0, True, "up", None, [1], np.array([1, 2])])
def test_a_bad_action_names_the_choices_and_changes_nothing(action):
    env = started()
    before = env.unwrapped.get_state()
    with pytest.raises(ValueError, match=r"0 wait, 1 up.*7 use"):
        env.step(action)
    assert env.unwrapped.get_state() == before


@pytest.mark.filterwarnings("ignore:.*render_mode")
@pytest.mark.parametrize(
    ("kwargs", "message"),
    [
        ({"side": "red"}, "attackers, defenders"),
        ({"reward": "dense"}, "shaped, sparse"),
        ({"render_mode": "3d"}, "human, rgb_array, ansi"),
        ({"encoder": "plane"}, "unknown encoder 'plane'.*plain"),
        ({"side": "defenders", "board": "A1 T2"}, "needs a defending avatar"),
    ],
)
def test_a_bad_setting_names_the_choices(kwargs, message):
    with pytest.raises(ValueError, match=message):
        gym.make("LanePushEmbedding-v1", **kwargs)


def test_a_game_must_be_in_play_to_step():
    env = gym.make("LanePush-v0", board="F1 T2/1").unwrapped
    for call in (env.action_masks, env.get_state, env.bot_action, lambda: env.step(0)):
        with pytest.raises(ResetNeeded):
            call()
    env.reset()
    env.step(6)
    with pytest.raises(ResetNeeded):
        env.step(0)


def test_one_seed_reproduces_later_episodes_whatever_else_draws():
    first = trajectory(started(scenario="scatter"), 300)
    env = started(scenario="scatter", render_mode="rgb_array")
    np.random.seed(1)  # noqa: NPY002
    env.render(), env.unwrapped.bot_action("random"), env.unwrapped.action_masks()
    assert trajectory(env, 300) == first != trajectory(started(seed=6, scenario="scatter"), 300)
    assert sum(isinstance(entry, list) for entry in first) >= 2


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize(("name", "mode"), [(IDS[0], "human"), (IDS[1], "rgb_array")])
def test_copies_continue_identically_and_independently(name, mode, clone, monkeypatch):
    monkeypatch.setitem(gym.make(name).unwrapped.metadata, "render_fps", 1000)
    env = started(name, render_mode=mode)
    trajectory(env, 3), env.render()
    twin = clone(env)
    assert trajectory(twin, 10) == trajectory(env, 10)
    env.close(), twin.close()


@pytest.mark.parametrize(
    "build",
    [
        lambda: gym.make(
            "LanePush-v0", scenario=Scenario.named("lane-hard"), rules=Rules(key_radius=3)
        ),
        lambda: gym.make("LanePush-v0", scenario={"lane": 1, "scatter": 2}),
        lambda: gym.make("LanePushEmbedding-v1", encoder="plain", board="A1 . . . T2"),
        lambda: FrameEmbedding(gym.make("LanePush-v0")),
        lambda: PixelView(gym.make("LanePush-v0"), cell_size=8),
    ],
)
def test_a_spec_survives_json(build):
    env = build()
    again = gym.make(EnvSpec.from_json(env.spec.to_json()))
    env.reset(seed=1), again.reset(seed=1)
    assert trajectory(again, 10) == trajectory(env, 10)


def test_a_state_replays_and_a_seed_redraws_its_future():
    env, other = (started(seed=seed, scenario="scatter").unwrapped for seed in (5, 6))
    frame = env.step(4)[0]
    state = pickle.loads(pickle.dumps(env.get_state()))
    future = trajectory(env, 250)
    env.set_state(state)
    assert trajectory(env, 250) == future
    np.testing.assert_array_equal(other.set_state(state), frame)
    this_game = [isinstance(entry, list) for entry in future].index(True)
    assert trajectory(other, 250)[:this_game] == future[:this_game]
    np.testing.assert_array_equal(other.set_state(state, seed=1), frame)
    redrawn = trajectory(other)
    other.set_state(state, seed=1)
    assert trajectory(other) == redrawn != future[: len(redrawn)]


def test_refused_changes_leave_the_game_as_it_was():
    env, expected = started(scenario="scatter").unwrapped, started(scenario="scatter").unwrapped
    for change, message in (
        (lambda: env.set_state(started(side="defenders").unwrapped.get_state()), "same side"),
        (lambda: env.set_state(started(rules={"key_radius": 1}).unwrapped.get_state()), "rules"),
        (lambda: env.set_state(started().unwrapped.get_state(), seed=-1), "seed"),
        (lambda: env.set_state(b"state"), "get_state"),
        (lambda: env.set_scenario("nope"), "lane-easy"),
        (lambda: env.bot_action("nope"), "rush, expert"),
        (lambda: env.reset(seed=1.5), "seed"),
    ):
        with pytest.raises((ValueError, TypeError), match=message):
            change()
    assert trajectory(env, 200) == trajectory(expected, 200)


def test_set_scenario_applies_from_the_next_reset():
    env = started()
    env.unwrapped.set_scenario("scatter")
    assert trajectory(env, 5) == trajectory(started(), 5)
    np.testing.assert_array_equal(
        env.reset(seed=2)[0], started(scenario="scatter").reset(seed=2)[0]
    )

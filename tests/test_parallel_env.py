import copy

import gymnasium as gym
import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test
from pettingzoo.test.state_test import state_test
from pettingzoo.utils import parallel_to_aec

from moba_lanepush import Kind, Outcome, Scenario, load_encoder, parallel_env


@pytest.mark.filterwarnings("ignore:No agents present")  # scatter's roster varies
@pytest.mark.parametrize(
    "kwargs",
    [{}, {"side": "attackers", "encoder": "plain"}, {"side": "defenders"}, {"scenario": "scatter"}],
    ids=str,
)
def test_pettingzoos_own_tests(kwargs):
    parallel_api_test(parallel_env(**kwargs), num_cycles=300)
    parallel_seed_test(lambda: parallel_env(**kwargs), num_cycles=100)
    state_test(parallel_to_aec(parallel_env(**kwargs)), parallel_env(**kwargs))
    one, other = parallel_env(**kwargs), parallel_env(**kwargs)
    agent = one.possible_agents[0]
    assert one.action_space(agent) is not other.action_space(agent)


def test_a_dead_agent_leaves_and_the_game_goes_on_until_all_attackers_are_dead():
    env = parallel_env(board="A1/1 F1/200 T2 . . . D2", reward="sparse")
    env.reset()
    assert env.agents == ["attacker_0", "attacker_1", "defender_0"]
    _, rewards, terminated, _, infos = env.step(dict.fromkeys(env.agents, 0))
    assert rewards == {"attacker_0": -1, "attacker_1": 0, "defender_0": 0}
    assert [agent for agent, over in terminated.items() if over] == ["attacker_0"]
    assert infos["attacker_0"]["outcome"] == Outcome.AGENT_DIED
    while env.agents:
        assert env.agents == ["attacker_1", "defender_0"]
        _, rewards, _, _, infos = env.step(dict.fromkeys(env.agents, 0))
    assert rewards == {"attacker_1": -1, "defender_0": 1}
    assert infos["defender_0"]["is_success"]
    assert infos["attacker_1"]["outcome"] == Outcome.ATTACKERS_DEAD


def test_a_lone_agent_plays_what_the_single_env_plays():
    many, one = parallel_env(side="defenders"), gym.make("LanePush-v0", side="defenders")
    many.reset(seed=3), one.reset(seed=3)
    while many.agents:
        actions = many.bot_action()
        (seen, rewards, *_), (frame, reward, *_) = (
            many.step(actions),
            one.step(actions["defender_0"]),
        )
        np.testing.assert_array_equal(seen["defender_0"], frame)
        assert rewards["defender_0"] == reward


def test_state_shows_hidden_units_and_observations_can_be_embedded():
    env = parallel_env(board="A1 . D2+Bu T2")
    frames, _ = env.reset()
    assert env.state()[0, 2, 0] == np.float32(Kind.DEFENDER / 14)
    embedded, _ = parallel_env(board="A1 . D2+Bu T2", encoder="plain").reset()
    expected = load_encoder("plain").encode(frames["defender_0"])
    np.testing.assert_allclose(embedded["defender_0"], expected, atol=1e-5)


def test_max_cycles_truncates_and_copies_go_on_alone():
    env = parallel_env(max_cycles=2)
    env.reset(seed=0)
    env.step(env.bot_action())
    twin = copy.deepcopy(env)
    assert all(env.step(env.bot_action())[3].values())
    assert not env.agents
    twin.step(twin.bot_action())
    np.testing.assert_array_equal(twin.state(), env.state())


def test_bad_input_changes_nothing():
    env = parallel_env(side="attackers")
    env.reset(seed=0)
    before = env.arena.get_state(0)
    for change, message in (
        (lambda: env.step({"attacker_0": 1}), "no action for attacker_1"),
        (lambda: env.step({"attacker_0": 1, "attacker_1": 9}), "unknown action 9"),
        (lambda: env.step({"attacker_0": 1, "attacker_1": 1, "x": 1}), "unknown agent 'x'"),
        (lambda: env.set_scenario("scatter"), "attacker_2"),
        (lambda: parallel_env(Scenario(board="A1 " * 6 + "T2")), "limit is 5"),
    ):
        with pytest.raises(ValueError, match=message):
            change()
    assert env.arena.get_state(0) == before

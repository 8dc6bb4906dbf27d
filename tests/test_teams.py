import numpy as np
import pytest

from moba_lanepush import Outcome, Scenario, multi_agent_vec, parallel_env
from moba_lanepush.agents import evaluate, make_sb3_env, train_agent

GAMES = 12


def play_with_pettingzoo(env, seed):
    """Return each tick's observations and rewards, and whether anybody won."""
    ticks, infos = [(env.reset(seed=seed)[0], {})], {}
    while env.agents:
        seen, rewards, _, _, infos = env.step(env.bot_action())
        ticks.append(({agent: seen[agent] for agent in env.agents}, rewards))
    return ticks, any(info["is_success"] for info in infos.values())


@pytest.mark.parametrize("side", ["attackers", "defenders"])
@pytest.mark.parametrize("scenario", ["lane-hard", "scatter"])
def test_a_teams_slots_see_what_pettingzoos_agents_do_and_share_their_reward(scenario, side):
    team = make_sb3_env(1, "raw", team=True, scenario=scenario, side=side)
    parallel = parallel_env(scenario, side)
    agents = parallel.possible_agents
    assert team.num_envs == len(agents)
    for seed in range(GAMES):
        ticks, won = play_with_pettingzoo(parallel, seed)
        team.seed(seed)
        frames, dones = team.reset(), np.zeros(len(agents), bool)
        for seen, _ in ticks[:-1]:
            assert not dones.any()
            for agent, frame in zip(agents, frames, strict=True):
                np.testing.assert_array_equal(frame, seen.get(agent, 0))
            frames, rewards, dones, infos = team.step(team.game.bot_action("expert"))
            assert len(set(rewards)) == 1
        assert dones.all()
        assert [info["is_success"] for info in infos] == [won] * len(agents)


def test_a_team_is_evaluated_as_pettingzoo_plays_it():
    parallel = parallel_env("lane-hard", "attackers")
    episodes = evaluate("expert", "lane-hard", episodes=4 * GAMES, team=True).episodes
    for episode in episodes:
        ticks, won = play_with_pettingzoo(parallel, episode.seed)
        assert (episode.won, episode.ticks) == (won, len(ticks) - 1)
        if all(len(earned) == 2 for _, earned in ticks[1:]):  # nobody died before the end
            total = sum(sum(earned.values()) for _, earned in ticks)
            assert episode.reward == pytest.approx(total / 2)
    assert Outcome.AGENT_DIED.name.lower() not in {episode.outcome for episode in episodes}


@pytest.mark.parametrize("masks", [False, True])
def test_an_agent_trained_as_a_team_is_evaluated_as_one(masks, tmp_path):
    tuning = {"num_envs": 2, "n_steps": 64}
    agent = train_agent(tmp_path, team=True, masks=masks, steps=512, tuning=tuning, progress=False)
    own = evaluate(agent, episodes=GAMES)
    assert own == evaluate(agent, episodes=GAMES, team=True)
    assert own != evaluate(agent, episodes=GAMES, team=False)


@pytest.mark.parametrize("side", ["attackers", "defenders"])
@pytest.mark.parametrize("scenario", ["lane-hard", "scatter"])
def test_a_teams_win_returns_more_than_any_other_ending_whoever_died(scenario, side):
    episodes = evaluate("expert", scenario, side, 300, team=True, reward="sparse").episodes
    endings = {(each.won, each.outcome == "undecided", each.reward) for each in episodes}
    assert endings - {(False, True, 0)} == {(True, False, 1), (False, False, -1)}


def test_both_sides_slots_end_together_and_the_dead_share_their_sides_result():
    envs = multi_agent_vec(1, board="A1/1 F1 T2/110 . . . D2", reward="sparse")
    assert envs.agents == ["attacker_0", "attacker_1", "defender_0"]
    envs.reset()
    frames, rewards, terminated, *_ = envs.step([0, 6, 0])
    assert not frames[0].any()
    assert not rewards.any()
    assert not terminated.any()
    assert envs.in_play().tolist() == [False, True, True]
    envs.step([6, 6, 0])
    _, rewards, terminated, _, infos = envs.step([0, 6, 0])
    assert rewards.tolist() == [1, 1, -1]
    assert terminated.all()
    assert infos["is_success"].tolist() == [True, True, False]
    assert envs.step([0, 0, 0])[0][0].any()


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_multi_agent_vec_plays_pettingzoos_games(mode):
    envs, parallel = multi_agent_vec(3, "lane-hard", autoreset_mode=mode), parallel_env("lane-hard")
    frames, seen = envs.reset(seed=4)[0], parallel.reset(seed=6)[0]
    while parallel.agents:
        for agent, frame in zip(envs.agents, frames[6:], strict=True):
            np.testing.assert_array_equal(frame, seen[agent] if agent in parallel.agents else 0)
        frames, _, terminated, truncated, _ = envs.step(envs.bot_action())
        seen = parallel.step(parallel.bot_action())[0]
        if mode == "Disabled" and (terminated | truncated).any():
            frames = envs.reset(options={"reset_mask": terminated | truncated})[0]
    assert (terminated | truncated)[6:].all()


def test_a_teams_env_offers_what_a_lone_agents_does():
    env = make_sb3_env(2, team=True, max_episode_steps=3, render_mode="rgb_array")
    env.reset()
    env.env_method("set_scenario", Scenario(board="A1 F1 . . . B2"))
    assert np.shape(env.env_method("bot_action")) == (4,)
    assert [env.step(np.zeros(4, int))[2].all() for _ in range(3)] == [False, False, True]
    assert env.env_method("action_masks")[0].tolist() == [1, 0, 1, 0, 0, 0, 0, 0]
    assert len(env.get_images()) == 4
    state = env.env_method("get_state")[0]
    env.step(np.full(4, 2))
    env.env_method("set_state", state)
    assert env.env_method("get_state") == [state] * 4
    with pytest.raises(ValueError, match="attacker_2"):
        env.env_method("set_scenario", "scatter")

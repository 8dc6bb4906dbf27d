import itertools

import numpy as np
import pytest

from moba_lanepush import Outcome, parallel_env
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
def test_a_teams_slots_see_what_pettingzoos_agents_do_and_share_their_rewards(scenario, side):
    team = make_sb3_env(1, "raw", team=True, scenario=scenario, side=side)
    parallel = parallel_env(scenario, side)
    agents = parallel.possible_agents
    assert team.num_envs == len(agents)
    for seed in range(GAMES):
        ticks, won = play_with_pettingzoo(parallel, seed)
        team.seed(seed)
        frames, dones = team.reset(), np.zeros(len(agents), bool)
        for (seen, _), (_, earned) in itertools.pairwise(ticks):
            assert not dones.any()
            for agent, frame in zip(agents, frames, strict=True):
                np.testing.assert_array_equal(frame, seen.get(agent, 0))
            frames, rewards, dones, infos = team.step(team.game.batch.bot_actions("expert")[0])
            assert rewards == pytest.approx(
                [sum(earned.values()) / len(agents)] * len(agents), abs=1e-6
            )
        assert dones.all()
        assert [info["is_success"] for info in infos] == [won] * len(agents)


def test_a_team_is_evaluated_as_pettingzoo_plays_it():
    parallel = parallel_env("lane-hard", "attackers")
    episodes = evaluate("expert", "lane-hard", episodes=4 * GAMES, team=True).episodes
    for episode in episodes:
        ticks, won = play_with_pettingzoo(parallel, episode.seed)
        assert (episode.won, episode.ticks) == (won, len(ticks) - 1)
        assert episode.reward == pytest.approx(sum(sum(earned.values()) for _, earned in ticks))
    assert Outcome.AGENT_DIED.name.lower() not in {episode.outcome for episode in episodes}


@pytest.mark.parametrize("masks", [False, True])
def test_an_agent_trained_as_a_team_is_evaluated_as_one(masks, tmp_path):
    tuning = {"num_envs": 2, "n_steps": 64}
    agent = train_agent(tmp_path, team=True, masks=masks, steps=512, tuning=tuning, progress=False)
    own = evaluate(agent, episodes=GAMES)
    assert own == evaluate(agent, episodes=GAMES, team=True)
    assert own != evaluate(agent, episodes=GAMES, team=False)

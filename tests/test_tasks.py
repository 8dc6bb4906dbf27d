"""A policy is scored, recorded and continued in the game that it belongs to."""

import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from moba_lanepush import Rules, load_encoder, parallel_env
from moba_lanepush.agents import evaluate, load_agent, make_sb3_env, train_agent
from moba_lanepush.encoder import SHIPPED

STILL = {"steps": 16, "tuning": {"num_envs": 2, "learning_rate": 0}, "progress": False}


def test_changed_rules_apply_on_top_of_an_agents_own(lanepush):
    train_agent("run", start_from="ppo", rules={"tower_damage": 600}, **STILL)
    own = lanepush("evaluate run --episodes 100")
    assert float(own.partition("%")[0]) < 5
    assert "against rush, beside expert, tower_damage=600" in own
    assert lanepush("evaluate run --episodes 100 --rule key_radius=2") == own
    assert evaluate("run", episodes=100, rules=Rules()).win_rate > 0.8


def test_a_run_goes_on_in_its_parents_game_unless_changed(tmp_path):
    game = {"opponent": "reflex", "num_maps": 5, "max_episode_steps": 50}
    child = train_agent(tmp_path / "a", start_from="ppo-defender", **game, **STILL)
    assert str(child.task) == (
        "one of the defenders on lane, against reflex, maps 0 to 4, max_episode_steps=50"
    )
    assert child.task.reward == "bold"
    grandchild = train_agent(tmp_path / "b", "lane-hard", start_from=tmp_path / "a", **STILL)
    assert grandchild.task == child.task.changed("lane-hard")
    wide = train_agent(tmp_path / "c", start_from="ppo-team", teammate="rush", **STILL)
    assert (wide.settings["network"], wide.task.team) == ("wide-mlp", False)


def test_a_name_that_is_also_a_folder_is_ambiguous_and_a_path_is_a_folder(lanepush):
    shipped, trained = load_agent("ppo").digest, train_agent("ppo", **STILL).digest
    assert load_agent(Path("ppo")).digest == load_agent("./ppo").digest == trained != shipped
    assert load_agent("builtin:ppo").digest == shipped
    shutil.copytree("ppo", "expert"), shutil.copytree(SHIPPED / "plain", "fca")
    for command in (
        "evaluate ppo",
        "watch expert",
        "train --start-from ppo",
        "train --encoder fca",
    ):
        assert "is ambiguous: write ./" in lanepush(command)
    assert load_encoder(Path("fca")).digest != load_encoder().digest
    assert "wins" in lanepush("evaluate ppo-hard --episodes 1 --opponent builtin:expert")
    Path("rush").mkdir()  # it holds no agent
    assert "wins" in lanepush("evaluate rush --episodes 1")


@pytest.mark.parametrize(
    "make",
    [
        lambda **task: gym.make("LanePushEmbedding-v1", **task),
        lambda **task: gym.make_vec("LanePush-v0", 2, **task),
        lambda **task: parallel_env(side="attackers", **task),
    ],
)
def test_resets_options_change_that_game_alone(make):
    env, options = make(), {"scenario": "lane-hard", "somebody else's": 1}
    np.testing.assert_equal(
        env.reset(seed=1, options=options), make(scenario="lane-hard").reset(seed=1)
    )
    np.testing.assert_equal(env.reset(seed=1), make().reset(seed=1))
    with pytest.raises(ValueError, match="side is fixed"):
        env.reset(options={"side": "defenders"})


def test_sb3_passes_options_on():
    env = make_sb3_env(2, "raw")
    env.set_options({"board": "A1 . . . . B2"})
    assert np.count_nonzero(env.reset()[..., 0]) == 2


def maps(count=300, **task):
    envs = gym.make_vec("LanePush-v0", count, render_mode="ansi", max_episode_steps=1, **task)
    envs.reset(seed=0)
    first = envs.render()
    envs.step([0] * count), envs.step([0] * count)
    return {*first, *envs.render()}


def test_a_map_set_holds_the_maps_of_its_seeds():
    env = gym.make("LanePush-v0", scenario=["lane", "scatter"], render_mode="ansi")
    expected = {env.reset(seed=seed) and env.render() for seed in range(7, 17)}
    assert maps(scenario=["lane", "scatter"], num_maps=10, start_map=7) == expected
    assert len(maps()) == 600


def test_games_on_one_map_still_differ():
    episodes = evaluate("expert", episodes=30, num_maps=1).episodes
    assert len({episode.ticks for episode in episodes}) > 1


def test_a_list_of_boards_is_a_map_set(lanepush):
    assert len(maps(board=["A1 T2", "F1 T2", "S1 . B2"])) == 3
    Path("won.txt").write_text("F1 B2/1"), Path("lost.txt").write_text("F1/1 T2")
    printed = lanepush("evaluate expert --board won.txt --board lost.txt --episodes 400")
    assert 42 < float(printed.partition("%")[0]) < 58


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"num_maps": 2**31, "start_map": 1}, "start_map must be"),
        ({"num_maps": -1}, "num_maps must be"),
        ({"opponent": []}, "at least one"),
        ({"opponent": "ppo", "board": "A1 T2" + " A2" * 6}, "limit is 5"),
        ({"team": True}, "multi_agent_vec"),
        ({"oponent": "rush"}, "unknown setting 'oponent'"),
    ],
)
def test_a_bad_task_is_refused(task, message):
    with pytest.raises((ValueError, TypeError), match=message):
        gym.make("LanePush-v0", **task)

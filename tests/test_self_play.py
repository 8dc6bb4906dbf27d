import csv
import shutil
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecFrameStack

from moba_lanepush.agents import as_policy, evaluate, load_agent, make_sb3_env, train_agent
from moba_lanepush.agents.league import League, SelfPlay, split_off_self
from moba_lanepush.policies.loading import task_for

SMALL = {
    "steps": 2048,
    "tuning": {"num_envs": 16, "n_steps": 8, "n_epochs": 1},
    "league": {"snapshots": 2, "rating_seeds": 2},
    "opponent": "self",
    "max_episode_steps": 10,
    "progress": False,
}


def pool_of(folder):
    return sorted(int(path.name) for path in (folder / "pool").iterdir())


@pytest.fixture(scope="module")
def stacked(tmp_path_factory):
    """An agent whose choices depend strongly on all its three frames."""
    folder = tmp_path_factory.mktemp("stacked")
    tuning = {"num_envs": 8, "learning_rate": 0.1}
    settings = {"stack": 3, "shared_trunk": True, "tuning": tuning, "progress": False}
    return train_agent(folder, "match", steps=64, **settings)


@pytest.mark.parametrize(
    ("scenario", "seats"),
    [
        ("match", [(8, 2), (4, 1)]),
        ("match-team", [(8, 6), (4, 3)]),
        ("lane", [(8, 3), (2, 2), (2, 1)]),
    ],
)
def test_a_league_plays_itself_on_both_sides_and_meets_no_bot(scenario, seats, tmp_path, stacked):
    task = task_for(None, scenario, team=True)
    league = League(task, SelfPlay(rating_seeds=1), 20, stacked.encoder)
    league.open(tmp_path, stacked, 0)
    league.env.reset()
    arenas = [part.game.arena for part in league.env.parts]
    assert [(arena.count, len(arena.seats)) for arena in arenas] == seats
    assert {policy for arena in arenas for policy, _ in arena.task.opponent} == {as_policy(stacked)}
    for games in (arena.batch.games for arena in arenas):
        avatars = np.take_along_axis(games["units"], games["seats"].astype(int), 1)
        assert avatars["seated"][games["seats"] >= 0].all()


def test_other_opponents_keep_their_weights_beside_self(tmp_path, stacked):
    settings = {"opponent": {"self": 6, "expert": 3, "reflex": 1}}
    self_play = split_off_self(settings, {"past_share": 0.5, "rating_seeds": 1})
    league = League(task_for(None, "match", **settings), self_play, 200, stacked.encoder)
    league.open(tmp_path, stacked, 0)
    mirrored, others = league.env.parts
    assert (mirrored.num_envs, others.num_envs) == (60, 140)
    weights = {}
    for policy, weight in others.game.task.opponent:
        weights[str(policy)] = weights.get(str(policy), 0) + weight
    assert weights == pytest.approx(
        {str(load_agent(tmp_path / "pool/0")): 0.3, "expert": 0.3, "reflex": 0.1}
    )


def test_self_play_resumes_with_its_pool_and_goes_on_with_more_steps(tmp_path, stop_at_save):
    run = partial(train_agent, tmp_path, "match", **SMALL)
    stop_at_save(11)
    with pytest.raises(KeyboardInterrupt):
        run()
    assert pool_of(tmp_path) == [0, 1024]
    kept = load_agent(tmp_path / "pool/1024").digest
    shutil.copytree(tmp_path / "pool/1024", tmp_path / "pool/2000")  # as if after the checkpoint
    agent = run()
    assert pool_of(tmp_path) == [0, 1024, 2048]
    assert [load_agent(tmp_path / f"pool/{n}").digest for n in (1024, 2048)] == [kept, agent.digest]
    run(steps=4096)
    rows = list(csv.DictReader((tmp_path / "ratings.csv").read_text().splitlines()))
    assert [int(row["steps"]) for row in rows] == pool_of(tmp_path) == [0, 1024, 2048, 4096]
    assert (tmp_path / "ratings.png").read_bytes().startswith(b"\x89PNG")
    assert PPO.load(tmp_path / "model.zip").num_timesteps == 4096
    assert "against expert" in str(evaluate(tmp_path, episodes=2).task)


def test_a_run_goes_on_with_its_parents_pool_in_the_same_game(tmp_path, stop_at_save):
    parent = train_agent(tmp_path / "parent", "match", **SMALL)
    shutil.copytree(tmp_path / "parent/pool/0", tmp_path / "parent/pool/3000")  # it went on
    run = partial(train_agent, start_from=parent.folder, **SMALL)
    stop_at_save(11)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "child")
    child = run(tmp_path / "child")
    assert pool_of(child.folder) == [0, 1024, 2048, 3072, 4096]
    pool = [load_agent(child.folder / f"pool/{steps}") for steps in (2048, 4096)]
    assert [each.digest for each in pool] == [parent.digest, child.digest]
    assert pool_of(run(tmp_path / "other", "duel", steps=128).folder) == [0, 128]


def test_self_play_is_repeatable_with_masks_memory_and_imitation(tmp_path):
    design = {"masks": True, "stack": 2, "shared_trunk": True, "imitate": 1, "steps": 300}
    one, other = (train_agent(tmp_path / name, "lane", **SMALL | design) for name in "ab")
    assert one.digest == other.digest
    assert not any("mlp_extractor.value_net" in name for name in one.weights)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"scenario": "camps"}, "one side only"),
        ({"team": False}, "every avatar"),
        ({"opponent": "expert"}, "go with the opponent 'self'"),
        ({"league": {"past": 1}}, "past_share"),
        ({"tuning": {"num_envs": 2}}, "num_envs, in self-play"),
        ({"start_from": "ppo-v1", "stack": 2}, "has the stack 1"),
    ],
)
def test_bad_self_play_is_refused_before_anything_is_written(settings, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        train_agent(tmp_path / "run", **SMALL | settings)
    assert not (tmp_path / "run").exists()


def test_an_agent_stacks_frames_as_its_training_env_did(stacked):
    game = {"seed": 0, "scenario": "match", "max_episode_steps": 4}
    embedded, raw = VecFrameStack(make_sb3_env(3, **game), 3), make_sb3_env(3, "raw", **game)
    seen, frames, state, starts = embedded.reset(), raw.reset(), None, None
    for _ in range(10):
        actions, state = stacked.predict(frames, state, starts)
        np.testing.assert_allclose(state, seen, atol=1e-5)
        seen, (frames, _, starts, _) = embedded.step(actions)[0], raw.step(actions)
    with pytest.raises(ValueError, match="remembers 3 frames"):
        stacked.act(frames)


def test_an_agent_with_memory_plays_a_game_alike_in_a_batch_alone_and_by_predict(stacked):
    batch = evaluate(stacked, episodes=6, greedy=True).episodes
    assert evaluate(stacked, episodes=1, greedy=True, first_seed=batch[4].seed).episodes == [
        batch[4]
    ]
    env, state, total, over = gym.make("LanePush-Match-v0"), None, 0, False
    frame, _ = env.reset(seed=batch[2].seed)
    while not over:
        action, state = stacked.predict(frame, state, deterministic=True)
        frame, reward, over, _, _ = env.step(action)
        total += reward
    assert total == pytest.approx(batch[2].reward)

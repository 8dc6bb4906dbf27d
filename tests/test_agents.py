import csv
import shutil
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.policies import ActorCriticPolicy
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn

from moba_lanepush import load_encoder
from moba_lanepush.agents import (
    Agent,
    Evaluation,
    evaluate,
    load_agent,
    make_sb3_env,
    train_agent,
)
from moba_lanepush.agents.curves import read_curve
from moba_lanepush.agents.networks import NETWORKS, Design
from moba_lanepush.agents.policies import QuickPolicy
from moba_lanepush.agents.ppo import Tuning, build_ppo
from moba_lanepush.data.episodes import Episode
from moba_lanepush.encoder import SHIPPED
from moba_lanepush.tasks.seeds import training_seed

TINY = {"steps": 1024, "tuning": {"num_envs": 1, "n_steps": 256}, "progress": False}


def test_ppo_learns_the_lane_from_embeddings(tmp_path):
    agent = train_agent(tmp_path, "lane-easy", steps=300_000, progress=False)
    assert evaluate(agent, episodes=200).win_rate > 0.5
    assert {"model.zip", "curve.png", "curve.csv"} < {path.name for path in tmp_path.iterdir()}
    wins = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("rollout/success_rate")
    assert wins[-1].step > 299_000
    assert wins[-1].value > 0.5


@pytest.mark.parametrize(
    ("name", "floor"),
    [
        ("ppo-v1", 0.85),
        ("ppo", 0.85),
        ("ppo-hard", 0.55),
        ("ppo-defender", 0.4),
        ("ppo-team", 0.92),
    ],
)
def test_shipped_agents_win_their_own_games(name, floor):
    assert evaluate(name, episodes=300).win_rate > floor


def test_imitation_gives_a_head_start(tmp_path):
    settings = {"steps": 1, "tuning": {"learning_rate": 0}, "progress": False}
    agent = train_agent(tmp_path, "lane-easy", imitate=150_000, **settings)
    assert evaluate(agent, episodes=200).win_rate > 0.4


def test_the_quick_policy_computes_what_the_stock_one_does(frames):
    env, seen = make_sb3_env(1), torch.from_numpy(load_encoder()(frames))
    stock, quick = (
        kind(env.observation_space, env.action_space, lambda _: 0.0, ortho_init=False)
        for kind in (ActorCriticPolicy, QuickPolicy)
    )
    quick.load_state_dict(stock.state_dict())
    actions, values, log_probs = quick(seen)
    expected = stock.evaluate_actions(seen, actions)
    near = {"atol": 0.02, "rtol": 0}  # some CPUs compute in bfloat16
    torch.testing.assert_close(quick.evaluate_actions(seen, actions), expected, **near)
    torch.testing.assert_close((values, log_probs), expected[:2], **near)


def test_equal_seeds_give_equal_runs(tmp_path):
    def weights(name, seed):
        train_agent(tmp_path / name, seed=seed, **TINY)
        return (tmp_path / name / "policy.safetensors").read_bytes()

    assert weights("a", 1) == weights("b", 1) != weights("c", 2)


def test_runs_share_no_games_with_each_other_or_with_evaluation():
    seeds = sorted(training_seed(seed, "agent") for seed in range(100))
    assert seeds[0] >= 2**32
    assert np.diff(seeds).min() > 2**20


def test_a_stopped_run_resumes(tmp_path, stop_at_save):
    saved = stop_at_save(3)
    with pytest.raises(KeyboardInterrupt):
        train_agent(tmp_path, "scatter", **TINY)
    train_agent(tmp_path, "scatter", **TINY)
    assert [each["steps"] for each in saved] == [0, 256, 512, 512, 768, 1024]
    rows = csv.DictReader((tmp_path / "curve.csv").read_text().splitlines())
    assert [int(row["steps"]) for row in rows] == [256, 512, 768, 1024]


def test_an_agent_carries_its_encoder_and_refuses_another(tmp_path, frames):
    source = shutil.copytree(SHIPPED / "plain", tmp_path / "encoder")
    expected = train_agent(tmp_path / "run", encoder=source, **TINY).act(frames, greedy=True)
    shutil.rmtree(source)
    moved = (tmp_path / "run").rename(tmp_path / "moved")
    model = PPO.load(moved / "model.zip", device="cpu")
    chosen = model.predict(load_encoder("plain")(frames), deterministic=True)[0]
    np.testing.assert_array_equal(chosen, expected)
    (moved / "model.zip").unlink()
    np.testing.assert_array_equal(load_agent(moved).act(frames, greedy=True), expected)
    assert load_agent(moved, encoder="plain").act(frames[0], greedy=True) == expected[0]
    for other in ("raw", lambda frames: frames[:, :4, :4, :3].reshape(-1, 48)):
        with pytest.raises(ValueError, match="embedding space"):
            load_agent(moved, encoder=other)


def test_a_run_can_start_from_another_agent(tmp_path, frames):
    first = train_agent(tmp_path / "first", **TINY)
    starts = []
    later = {"start_from": tmp_path / "first", "before_training": starts.append, **TINY}
    train_agent(tmp_path / "second", "lane-hard", **later)
    np.testing.assert_array_equal(
        starts[0].act(frames, greedy=True), first.act(frames, greedy=True)
    )
    with pytest.raises(ValueError, match="embedding space"):
        train_agent(tmp_path / "third", encoder="raw", **later)


def test_an_agent_trained_on_a_function_accepts_only_that_function(tmp_path, frames):
    def own(frames):
        return frames[:, 3, 4]

    def other(frames):
        return frames[:, 0, 0]

    expected = train_agent(tmp_path, encoder=own, **TINY).act(frames, greedy=True)
    np.testing.assert_array_equal(load_agent(tmp_path, own).act(frames, greedy=True), expected)
    for encoder, message in ((None, "pass it as encoder"), (other, "embedding space")):
        with pytest.raises(ValueError, match=message):
            load_agent(tmp_path, encoder)
    with pytest.raises(FileExistsError, match="other settings"):
        train_agent(tmp_path, encoder=other, **TINY)


@pytest.mark.parametrize("network", ["mlp", "cell-cnn", "cell-cnn-3x3"])
def test_a_masked_raw_defender(network, tmp_path, frames):
    agent = train_agent(
        tmp_path, side="defenders", encoder="raw", network=network, masks=True, **TINY
    )
    assert agent.act(frames[0], np.arange(8) == 5) == 5
    with pytest.raises(ValueError, match="needs masks"):
        agent.act(frames)
    assert evaluate(tmp_path, episodes=20) == evaluate(agent, "lane", "defenders", 20)


def test_evaluation_plays_each_seed_once_as_the_env_would():
    env = gym.make("LanePush-v0", scenario="lane-hard")
    for episode in evaluate("expert", "lane-hard", episodes=12).episodes:
        env.reset(seed=episode.seed)
        steps = [env.step(env.unwrapped.bot_action()) for _ in range(episode.ticks)]
        assert steps[-1][2] or steps[-1][3]
        assert steps[-1][4]["is_success"] == episode.won
        assert sum(step[1] for step in steps) == pytest.approx(episode.reward)


def test_evaluation_takes_functions_and_sb3_models():
    assert evaluate(lambda frames: [0] * len(frames), episodes=5) == evaluate("idle", episodes=5)
    model = PPO("MlpPolicy", make_sb3_env(2), n_steps=32, device="cpu")
    assert evaluate(model, episodes=5) == evaluate(model, episodes=5, encoder=load_encoder())
    with pytest.raises(ValueError, match="rush, expert"):
        evaluate("export")


def test_the_interval_is_wilsons():
    result = Evaluation([Episode(seed, seed < 8, "", 1, 0) for seed in range(10)])
    assert result.interval == pytest.approx((0.4902, 0.9433), abs=1e-4)


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize(("stack", "shared"), [(1, False), (3, True)])
def test_each_networks_graph_computes_what_its_policy_does_in_any_batch(
    network, stack, shared, frames
):
    design = Design(network=network, stack=stack, shared_trunk=shared)
    policy = build_ppo(make_sb3_env(1, "raw"), Tuning(num_envs=1), design).policy
    nn.init.normal_(policy.action_net.weight)
    weights = {name: each.numpy() for name, each in policy.state_dict().items()}
    agent, before = Agent(weights, None, design.described()), np.tile(frames[::-1], stack)
    logits, seen = agent.recall(frames, before, None)
    expected = policy.get_distribution(torch.from_numpy(seen)).distribution.logits.detach()
    torch.testing.assert_close(torch.from_numpy(logits).log_softmax(1), expected, atol=1e-4, rtol=0)
    for size in (2, 7, 65):
        part = agent.recall(frames[:size], before[:size], None)[0]
        np.testing.assert_array_equal(part, logits[:size])


def test_a_resumed_curve_has_no_spike(tmp_path, stop_at_save):
    # Nothing is learned here, so every point should show the same share of wins.
    still = {"learning_rate": 0, "n_epochs": 1, "num_envs": 512, "n_steps": 10}
    game = {"max_episode_steps": 60, "opponent": "expert", "scenario": "lane-hard", "tuning": still}
    run = partial(train_agent, tmp_path, start_from="ppo", steps=125_000, progress=False, **game)
    stop_at_save(10)
    with pytest.raises(KeyboardInterrupt):
        run()
    truth = np.mean([episode.ticks for episode in evaluate(run(), episodes=500).episodes])
    assert [point.mean_ticks for point in read_curve(tmp_path)] == pytest.approx(
        [truth] * 3, rel=0.08
    )


def test_a_finished_run_goes_on_with_more_steps_and_gets_lost_files_again(tmp_path):
    first = train_agent(tmp_path, "scatter", **TINY)
    (tmp_path / "model.zip").unlink()
    assert train_agent(tmp_path, "scatter", **TINY).digest == first.digest
    assert PPO.load(tmp_path / "model.zip").num_timesteps == 1024
    longer = train_agent(tmp_path, "scatter", **TINY | {"steps": 1536})
    assert (longer.settings["steps"], PPO.load(tmp_path / "model.zip").num_timesteps) == (
        1536,
        1536,
    )
    assert longer.digest != first.digest
    assert [point.steps for point in read_curve(tmp_path)] == list(range(256, 1537, 256))
    with pytest.raises(FileExistsError, match="steps was 1536, now 1024"):
        train_agent(tmp_path, "scatter", **TINY)


def test_a_run_of_version_1_goes_on(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "fixtures/v1/raw-agent", tmp_path / "run")
    tuning, mix = {"num_envs": 2, "n_steps": 8, "learning_rate": 0.01}, {"lane": 1, "lane-hard": 2}
    agent = train_agent(folder, mix, "defenders", "raw", network="cnn", steps=32, tuning=tuning)
    assert PPO.load(folder / "model.zip").num_timesteps == agent.settings["steps"] == 32


def test_stopped_imitation_resumes(tmp_path, stop_at_save):
    saved = stop_at_save(2)
    run = partial(train_agent, tmp_path, imitate=4096, steps=1, progress=False)
    with pytest.raises(KeyboardInterrupt):
        run()
    run()
    assert saved[:4] == [1, 2, 3, 4]

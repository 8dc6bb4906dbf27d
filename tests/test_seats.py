"""Any policy fills any seat, and a task and a seed give the same game through every door."""

import copy
import csv
import pickle
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import policies_under_test as policies
import pygame
import pytest
from helpers import python

from moba_lanepush import load_dataset, multi_agent_vec, parallel_env
from moba_lanepush.agents import Agent, as_policy, evaluate, load_agent, make_sb3_env, train_agent
from moba_lanepush.data.episodes import play_ticks
from moba_lanepush.envs.arena import Arena
from moba_lanepush.render import game, window
from moba_lanepush.tasks.seeds import training_seed
from moba_lanepush.tasks.task import USUAL

KINDS = ["bot", "agent", "function", "recurrent"]
SEED, TICKS = 11, 16
# Each role, with a side whose seats it fills within the agent's sight.
ROLES = {"opponent": "defenders", "teammate": "attackers"}


def single(seed=SEED, **task):
    """Return the frames of the game that `expert` plays, and its rewards."""
    env = gym.make("LanePush-v0", max_episode_steps=TICKS, **task)
    frames, rewards, over = [env.reset(seed=seed)[0]], [], False
    while not over:
        frame, reward, terminated, truncated, _ = env.step(env.unwrapped.bot_action())
        frames, rewards, over = [*frames, frame], [*rewards, reward], terminated or truncated
    return np.array(frames), rewards


def in_slot(envs, slot, first_seed, length):
    frames = [envs.reset(seed=first_seed)[0][slot]]
    return frames + [envs.step(envs.unwrapped.bot_action())[0][slot] for _ in range(length - 1)]


def option(kind):
    policy = getattr(policies, kind)
    return policy if isinstance(policy, str) else f"{policies.__file__}:{kind}"


@pytest.fixture
def shown(monkeypatch):
    """The agent's frame in each picture that is drawn, and no pictures: they are slow."""
    frames = []

    def record(batch, index, rules, theme):
        frames.append(batch.inspect(index)[1][0])
        return np.zeros((16, 16, 3), np.uint8)

    monkeypatch.setattr(game, "render_game", record)
    return frames


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("kind", [*KINDS, "pool"])
def test_every_interface_plays_the_same_game(kind, role):
    task = {role: getattr(policies, kind), "side": ROLES[role], "scenario": "scatter"}
    frames, rewards = single(**task)
    assert any(
        not np.array_equal(single(seed, **task)[0], single(seed, **task | {role: "idle"})[0])
        for seed in range(SEED, SEED + 4)
    )
    for count, threads in ((3, 1), (70, 2)):
        envs = gym.make_vec("LanePush-v0", count, num_threads=threads, **task)
        np.testing.assert_array_equal(in_slot(envs, 2, SEED - 2, len(frames)), frames)
    sb3 = make_sb3_env(2, "raw", SEED, **task)
    seen = [sb3.reset()[0]] + [sb3.step(sb3.env_method("bot_action"))[0][0] for _ in rewards[1:]]
    np.testing.assert_array_equal(seen, frames[:-1])
    row = evaluate("expert", episodes=5, first_seed=SEED - 3, max_episode_steps=TICKS, **task)
    assert row.episodes[3][3:5] == (len(rewards), pytest.approx(sum(rewards)))


@pytest.mark.parametrize("kind", [*KINDS, "pool"])
def test_the_multi_agent_interfaces_play_the_same_game(kind):
    task = {"opponent": getattr(policies, kind), "side": "defenders"}  # `lane` has one defender
    frames = single(**task)[0]
    np.testing.assert_array_equal(in_slot(multi_agent_vec(2, **task), 1, SEED - 1, 9), frames[:9])
    env = parallel_env(**task)
    seen = [env.reset(seed=SEED)[0]] + [env.step(env.bot_action())[0] for _ in frames[1:]]
    np.testing.assert_array_equal([each["defender_0"] for each in seen], frames)


@pytest.mark.parametrize("kind", KINDS)
def test_every_command_plays_the_same_game(kind, lanepush, shown, monkeypatch):
    task = {"opponent": getattr(policies, kind), "side": "defenders"}
    said = f"--opponent {option(kind)} --side defenders --max-episode-steps {TICKS}"
    frames, rewards = single(**task)
    lanepush(f"evaluate expert {said} --seed {SEED} --episodes 2 --out scores")
    row = next(csv.DictReader(Path("scores/episodes.csv").read_text().splitlines()))
    assert (int(row["ticks"]), float(row["reward"])) == (len(rewards), pytest.approx(sum(rewards)))
    lanepush(f"watch expert {said} --seed {SEED} --episodes 1 --out game.gif")
    np.testing.assert_array_equal(shown[:-1], frames)

    lanepush(f"dataset --policy expert {said} --frames {TICKS} --out frames")
    expected = single(training_seed(0, "shard"), **task)[0][:-1]
    np.testing.assert_array_equal(load_dataset("frames")[: len(expected)], expected)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path.cwd() / "minari"))
    lanepush(f"dataset --minari our/games-v0 {said} --episodes 2")
    expected = single(training_seed(0, "demonstrations"), **task)[0]
    np.testing.assert_array_equal(minari.load_dataset("our/games-v0")[0].observations, expected)

    assert "against" in lanepush(f"train {said} --steps 64 --ppo num_envs=2 --out run")
    unstored = kind in ("function", "recurrent")
    own = evaluate("run", episodes=3, **task if unstored else {})
    assert own == evaluate("run", episodes=3, max_episode_steps=TICKS, **task)
    assert own != evaluate("run", episodes=3, opponent="expert")
    assert ("could not be stored" in lanepush("evaluate run --episodes 1")) == unstored

    env, keys = gym.make("LanePush-v0", **task), [pygame.K_LEFT] * 9
    expected = [env.reset(seed=SEED)[0]] + [env.step(3)[0] for _ in keys]

    def press(self, picture, fps):
        self.pressed = [pygame.key.name(keys.pop())] if keys else [window.ESCAPE]

    monkeypatch.setattr(window, "_SCREENLESS_DRIVERS", ())
    monkeypatch.setattr(window.Window, "show", press)
    shown.clear()
    lanepush(f"play {said} --seed {SEED}")
    np.testing.assert_array_equal(shown, expected)


@pytest.mark.parametrize("kind", KINDS)
def test_any_row_of_an_evaluation_replays_in_watch(kind, lanepush, shown):
    player, said = as_policy(getattr(policies, kind)), f"{option(kind)} --max-episode-steps 30"
    lanepush(f"evaluate {said} --episodes 70 --out scores")
    rows = list(csv.DictReader(Path("scores/episodes.csv").read_text().splitlines()))
    arena = Arena(player.own_tasks()[0].changed(max_episode_steps=30), 70)
    ticks = list(play_ticks(player, arena, [int(row["seed"]) for row in rows]))
    for row in (0, 46, 69):
        shown.clear()
        printed = lanepush(f"watch {said} --seed {rows[row]['seed']} --episodes 1 --out {row}.gif")
        assert f"{rows[row]['outcome']}, {rows[row]['ticks']} ticks" in printed
        expected = [tick.frames[row] for tick in ticks[: int(rows[row]["ticks"]) + 1]]
        np.testing.assert_array_equal(shown[:-1], expected)


def test_a_policy_plays_the_same_from_either_end_of_a_game():
    """`ppo` attacks a scripted defender, whichever of the two the caller drives."""
    attacking = parallel_env(side="attackers", opponent="ppo-defender")
    defending = parallel_env(side="defenders", opponent="ppo")
    attacking.reset(seed=3), defending.reset(seed=3)
    while attacking.agents and defending.agents:
        attacking.step(attacking.bot_action("ppo"))
        defending.step(defending.bot_action("ppo-defender"))
        np.testing.assert_array_equal(attacking.state(), defending.state())


def test_a_bot_as_opponent_is_the_scenarios_own():
    assert evaluate("expert", "lane-hard", episodes=50, opponent="expert") == evaluate(
        "expert", "lane-hard", episodes=50
    )


class Counter:
    """Remembers how long it has played, and notes what it is asked."""

    def __init__(self):
        self.asked = []

    def predict(self, observations, state=None, episode_start=None):
        ticks = np.where(episode_start, 0, 0 if state is None else state + 1)
        self.asked.append(ticks.tolist())
        return np.zeros(len(observations), int), ticks


@pytest.mark.parametrize(
    ("mode", "expected"), [("NextStep", [0, 1, 2, 0, 1, 2]), ("SameStep", [0, 1, 2] * 2 + [0, 1])]
)
def test_memory_lasts_a_game_and_no_longer(mode, expected):
    counter = Counter()
    envs = gym.make_vec(
        "LanePush-v0", 2, opponent=counter, max_episode_steps=3, autoreset_mode=mode
    )
    envs.reset()
    for _ in range(8):
        envs.step([0, 0])
    assert counter.asked == [[tick] * 2 for tick in expected]
    with pytest.raises(ValueError, match="memory"):
        envs.get_state()


def noting(calls, name):
    def policy(frames):
        calls.append((name, len(frames)))
        return np.zeros(len(frames), int)

    return policy


def test_a_pool_is_drawn_by_weight_once_a_game_and_each_policy_is_asked_once_a_tick():
    calls = []
    pool = [(noting(calls, "a"), 5), (noting(calls, "b"), 2), ("idle", 2), ("rush", 1), ("ppo", 0)]
    envs = gym.make_vec("LanePush-v0", 2000, opponent=pool)
    envs.reset(seed=0), envs.step([0] * 2000), envs.step([0] * 2000)
    assert calls[:2] == calls[2:]
    assert dict(calls) == {"a": pytest.approx(1000, abs=70), "b": pytest.approx(400, abs=60)}


def test_set_opponent_applies_from_each_games_next_reset():
    calls = []
    envs = gym.make_vec("LanePush-v0", 3, opponent=noting(calls, "old"), autoreset_mode="Disabled")
    envs.reset(seed=0)
    envs.set_opponent(noting(calls, "new"))
    envs.step([0] * 3)
    envs.reset(options={"reset_mask": np.array([True, False, False])})
    envs.step([0] * 3)
    assert calls == [("old", 3), ("old", 2), ("new", 1)]
    envs.set_opponent(None)
    usual = gym.make_vec("LanePush-v0", 3)
    np.testing.assert_array_equal(in_slot(envs, 0, 5, 20), in_slot(usual, 0, 5, 20))
    assert len(calls) == 3


def test_a_failing_opponent_changes_nothing():
    env = gym.make("LanePush-v0", teammate="ppo", opponent=lambda frames: [9]).unwrapped
    env.reset(seed=0)
    before = env.get_state()
    with pytest.raises(ValueError, match="unknown action 9"):
        env.step(0)
    with pytest.raises(ValueError, match="unknown policy"):
        env.set_opponent("nobody")
    assert env.get_state() == before


def test_states_and_copies_keep_their_opponent():
    def future(env):
        return [env.step(0)[0].tolist() for _ in range(12)]

    env, other = (gym.make("LanePush-v0", side="defenders", opponent=o) for o in ("ppo", "idle"))
    env.reset(seed=0), env.step(0)
    state, twins = env.unwrapped.get_state(), [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    other.reset()
    other.unwrapped.set_state(pickle.loads(pickle.dumps(state)))
    assert other.unwrapped.get_state() == state
    assert [future(each) for each in (other, *twins)] == [future(env)] * 3
    env = gym.make("LanePush-v0", side="defenders", opponent=policies.recurrent).unwrapped
    env.reset(seed=0), env.step(0)
    assert future(copy.deepcopy(env)) == future(env)


def test_an_agent_and_a_dataset_hold_the_agents_that_they_played_with(lanepush, monkeypatch):
    tiny = {"steps": 16, "tuning": {"num_envs": 2}, "progress": False}
    rival = train_agent("rival", side="defenders", **tiny)
    agent = train_agent("run", opponent=[("rival", 3), ("expert", 1)], teammate="ppo", **tiny)
    expected = evaluate(agent, episodes=6, opponent=[(rival, 3), ("expert", 1)], teammate="ppo")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path.cwd() / "minari"))
    lanepush("dataset --minari our/games-v0 --policy ppo-team --opponent rival --episodes 1")
    Path("rival").rename("gone"), Path("run").rename("moved")
    assert evaluate("moved", episodes=6) == expected
    dataset = minari.load_dataset("our/games-v0")
    env = dataset.recover_environment()
    env.reset(seed=training_seed(0, "demonstrations"))
    replayed = [env.step(action)[0] for action in dataset[0].actions]
    np.testing.assert_array_equal(replayed, dataset[0].observations[1:])


def test_a_shipped_agent_is_asked_once_a_tick_and_needs_no_torch(monkeypatch):
    logits, calls = Agent.logits, []
    monkeypatch.setattr(Agent, "logits", lambda s, f: calls.append(len(f)) or logits(s, f))
    envs = gym.make_vec("LanePush-v0", 1024, opponent=load_agent("ppo-defender"))
    envs.reset(seed=0), envs.step([0] * 1024), envs.step([0] * 1024)
    assert calls == [1024, 1024]
    assert envs.task.changed(opponent=()) == USUAL.changed(max_episode_steps=200)
    python("""
import sys, gymnasium as gym
from moba_lanepush.agents import evaluate, load_agent
envs = gym.make_vec("LanePush-v0", 4, opponent="ppo-defender")
envs.step(load_agent("ppo").act(envs.reset()[0]))
evaluate("ppo-team", episodes=2)
assert "torch" not in sys.modules
""")

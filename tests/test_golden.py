"""These trajectories pin the rules of the `-v0` ids. If they change, register a new version."""

import hashlib
import json
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from moba_lanepush import parallel_env

GOLDEN = {
    ("lane", "attackers"): "ed5ce19453baecca",
    ("lane", "defenders"): "c43e6dfcd78d841a",
    ("lane-easy", "attackers"): "047c7dcca755d1dc",
    ("lane-easy", "defenders"): "c419b6ce91a98c2b",
    ("lane-hard", "attackers"): "4a9581f8ab8096c2",
    ("lane-hard", "defenders"): "a57feff7c8edbfb3",
    ("scatter", "attackers"): "9303a414fd0c16b5",
    ("scatter", "defenders"): "756c61d92b712ec3",
    ("duel", "attackers"): "69608caa53e7e0cd",
    ("teamfight", "attackers"): "8ba19c00b5d7ca8e",
    ("gank", "attackers"): "e8255002bb0caaef",
    ("escape", "defenders"): "5bdfb4c2b6a60a11",
    ("hold", "defenders"): "0af72744f90200fa",
    ("farm", "attackers"): "3f56fe2f056395e5",
    ("camps", "attackers"): "096e3ba557586b59",
    ("forage", "attackers"): "734d111fc6be096b",
    ("match", "attackers"): "65b863f5de8d3488",
    ("match-team", "attackers"): "cdad0813d0ed441a",
    ("match", "defenders"): "1068ad80ee6023cc",
    ("match-team", "defenders"): "3ebe54b75c8013b4",
}


def digest(scenario, side):
    """Hash 300 ticks of 30 games: the expert's, rush's and random play, resets included."""
    envs, record = (
        gym.make_vec("moba_lanepush:LanePush-v0", 30, scenario=scenario, side=side),
        hashlib.sha256(),
    )
    record.update(envs.reset(seed=0)[0].tobytes())
    for _ in range(300):
        bots = [envs.bot_action(bot) for bot in ("expert", "rush", "random")]
        frames, rewards, *flags, infos = envs.step(np.choose(np.arange(30) % 3, bots))
        # Rewards are rounded so that the last bit of a processor's arithmetic does not count.
        rounded = np.floor(rewards * 1000 + np.pi / 10).astype(np.int64)
        for array in (frames, rounded, *flags, infos["outcome"], envs.action_masks()):
            record.update(array.tobytes())
    return record.hexdigest()[:16]


@pytest.mark.parametrize(("scenario", "side"), GOLDEN)
def test_the_rules_are_those_of_v0(scenario, side):
    assert digest(scenario, side) == GOLDEN[scenario, side]


def hashed(arrays):
    return hashlib.sha256(b"".join(np.asarray(each).tobytes() for each in arrays)).hexdigest()[:16]


def one_seat(name="LanePush-v0", count=12, ticks=250, **game):
    """Yield every array of a vector env's play, with exact rewards."""
    envs = gym.make_vec(f"moba_lanepush:{name}", count, **game)
    yield envs.reset(seed=7)[0]
    for _ in range(ticks):
        bots = [envs.unwrapped.bot_action(bot) for bot in ("expert", "rush", "random")]
        *arrays, infos = envs.step(np.choose(np.arange(count) % 3, bots))
        yield from (*arrays, infos["outcome"], infos["is_success"])


def several_seats(**game):
    """Yield everything that PettingZoo's agents are told, over twelve games."""
    env = parallel_env(**game)
    for episode in range(12):
        yield from env.reset(seed=None if episode else 7)[0].values()
        while env.agents:
            *results, infos = env.step(env.bot_action(("expert", "rush", "random")[episode % 3]))
            yield from (list(result.values()) for result in results)
            yield from (np.int64(value) for info in infos.values() for value in info.values())
        yield env.state()


def team_slots(**game):
    """Yield what a team's slots see, and how their games end."""
    from moba_lanepush.agents import make_sb3_env

    env = make_sb3_env(4, "raw", seed=7, team=True, **game)
    yield env.reset()
    for actions in np.random.default_rng(0).choice([1, 2, 4, 4, 5, 6, 7], (250, env.num_envs)):
        frames, _, dones, infos = env.step(actions)
        yield from (frames, dones, [info["outcome"] for info in infos])


CHANGED = {"key_radius": 4, "tower_damage": 45, "creep_pace": 0.8, "level_gain": 0.02}
CHANGED |= {"support_heal": 200, "keyless_multiplier": 0.29, "fighter_range": 2}
BOARD = "attackers: 2\nT1 . Bu F1 M . C2* S2@9\n. W Wb C . Ad K J2@4/700"
PLAYS = {
    **{
        f"{reward} {side}": partial(
            one_seat, scenario=["lane", "scatter"], side=side, reward=reward
        )
        for reward in ("shaped", "sparse", "bold")
        for side in ("attackers", "defenders")
    },
    "changed rules": partial(one_seat, scenario={"lane-hard": 2, "scatter": 1}, rules=CHANGED),
    "board": partial(one_seat, board=BOARD, autoreset_mode="SameStep", max_episode_steps=30),
    **{
        f"seats of {side} on {scenario}": partial(several_seats, scenario=scenario, side=side)
        for scenario in ("lane-hard", "scatter")
        for side in ("attackers", "defenders", "both")
    },
    "seats, sparse": partial(several_seats, reward="sparse", rules=CHANGED, max_cycles=40),
    "team of attackers": partial(team_slots, scenario="lane-hard"),
    "team of defenders": partial(team_slots, scenario="scatter", side="defenders"),
}
PINS = Path(__file__).parent / "fixtures" / "v1"


@pytest.mark.parametrize("name", PLAYS)
def test_seats_rules_and_exact_rewards_are_those_of_v0(name):
    assert hashed(PLAYS[name]()) == json.loads((PINS / "trajectories.json").read_text())[name]


def test_the_embedded_id_keeps_its_game_and_its_encoder():
    arrays = list(one_seat("LanePushEmbedding-v0", 3, 60))
    raw = list(one_seat("LanePush-v0", 3, 60))
    assert hashed(a for a in arrays if a.ndim == 1) == hashed(a for a in raw if a.ndim == 1)
    embeddings, pinned = [a for a in arrays if a.ndim == 2], np.load(PINS / "embeddings.npy")
    np.testing.assert_allclose(embeddings, pinned, atol=1e-4)
    single = gym.make("LanePushEmbedding-v0")
    np.testing.assert_allclose(single.reset(seed=7)[0], pinned[0, 0], atol=1e-4)

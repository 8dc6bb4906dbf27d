"""These trajectories pin the rules of `LanePush-v0`. If they change, register a new version."""

import hashlib

import gymnasium as gym
import numpy as np
import pytest

GOLDEN = {
    ("lane", "attackers"): "ed5ce19453baecca",
    ("lane", "defenders"): "c43e6dfcd78d841a",
    ("lane-easy", "attackers"): "047c7dcca755d1dc",
    ("lane-easy", "defenders"): "c419b6ce91a98c2b",
    ("lane-hard", "attackers"): "4a9581f8ab8096c2",
    ("lane-hard", "defenders"): "a57feff7c8edbfb3",
    ("scatter", "attackers"): "9303a414fd0c16b5",
    ("scatter", "defenders"): "756c61d92b712ec3",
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

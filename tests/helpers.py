import re
import subprocess
import sys
import time

import gymnasium as gym
import numpy as np

from moba_lanepush import Scenario


def drawn(board, bots="idle", seed=0, side="attackers", reward="shaped", game=None, **rules):
    """Start a game on a board. Unless asked, creeps stand still and towers do no harm."""
    env = gym.make(
        "LanePush-Custom-v0" if game else "LanePush-v0",
        scenario=Scenario(board=board, teammate_bot=bots, opponent_bot=bots, **game or {}),
        rules={"creep_pace": 0, "tower_damage": 0} | rules,
        side=side,
        reward=reward,
        render_mode="ansi",
    ).unwrapped
    env.reset(seed=seed)
    return env


def cells(env):
    """Return the game as rows of tokens."""
    return [line.split() for line in env.render().splitlines() if ":" not in line]


def after(board, *actions, **settings):
    env = drawn(board, **settings)
    for action in actions:
        env.step(action)
    return cells(env)


def trajectory(env, steps=60):
    """Play on with fixed actions, through resets; return everything that the env reports."""
    record = []
    for action in np.random.default_rng(0).integers(8, size=steps):
        observation, *rest = env.step(action)
        record.append((observation.tolist(), *rest))
        if rest[1] or rest[2]:
            record.append(env.reset()[0].tolist())
    return record


def wait_for(condition, seconds=120):
    """Return the condition's first true answer."""
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return answer


def python(code, with_notice=False, **options):
    """Run a program in a new interpreter; return what it printed, but the notice of compiling."""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    errors = done.stderr if with_notice else re.sub(r"LanePush is compiling.*\n", "", done.stderr)
    return done.stdout + errors

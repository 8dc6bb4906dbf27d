"""Runs a program, and requires that it trains through endings and deaths, in games that differ.

python watched_training.py FILE.py|MODULE [ARGUMENT...]
"""

import collections
import runpy
import sys

import numpy as np
from torch.optim.optimizer import register_optimizer_step_post_hook

from moba_lanepush.envs.arena import Arena

seen, trained_on, first_ticks = collections.Counter(), collections.Counter(), []
step = Arena.step


def watched_step(arena, actions):
    if not vars(arena).setdefault("watched", 0) and not trained_on:
        first_ticks.extend(game["ground"].tobytes() for game in arena.batch.games)
    if not seen["deaths"]:  # an untrained policy may stay at home for the whole run
        actions = arena.advice("rush")
    arena.watched, result = 1, step(arena, actions)
    games = arena.batch.games
    own = np.take_along_axis(games["units"], games["seats"][:, arena.seats].astype(int), 1)
    seen["deaths"] += int((own["health"] <= 0).sum())
    seen["endings"] += int(arena.over().sum())
    return result


Arena.step = watched_step
register_optimizer_step_post_hook(lambda *_: trained_on.update(seen, updates=1))
del sys.argv[0]
(runpy.run_path if sys.argv[0].endswith(".py") else runpy.run_module)(
    sys.argv[0], run_name="__main__"
)
assert trained_on["endings"] and trained_on["deaths"], trained_on
assert len(set(first_ticks)) > max(1, len(first_ticks) / 2), len(set(first_ticks))

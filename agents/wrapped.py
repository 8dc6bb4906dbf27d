"""Playing a model in a user's own env, whose wrappers may do anything."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, unwrap_vec_normalize

from moba_lanepush.agents.models import predict
from moba_lanepush.agents.sb3_env import SB3VecEnv
from moba_lanepush.data.episodes import Episode
from moba_lanepush.engine.vocabulary import ACTION_COUNT, Outcome


def _as_vec_env(env: Any) -> VecEnv:
    if isinstance(env, VecEnv):
        return env
    return SB3VecEnv(env) if isinstance(env, gym.vector.VectorEnv) else DummyVecEnv([lambda: env])


@contextlib.contextmanager
def _frozen_statistics(env: VecEnv) -> Iterator[None]:
    if (normaliser := unwrap_vec_normalize(env)) is None:
        core = env.unwrapped
        with core.frozen_statistics() if isinstance(core, SB3VecEnv) else contextlib.nullcontext():
            yield
        return
    before = normaliser.training, normaliser.norm_reward
    normaliser.training = normaliser.norm_reward = False
    try:
        yield
    finally:
        normaliser.training, normaliser.norm_reward = before


def _first_episodes(model: BaseAlgorithm, env: VecEnv, first: int, greedy: bool) -> list[Episode]:
    """Return each slot's first episode; the later ones, of the quick slots, would be biased."""
    env.seed(first)
    seen, state, starts = env.reset(), None, np.ones(env.num_envs, np.bool_)
    rng, masks = np.random.default_rng(first), functools.partial(get_action_masks, env)
    ended: dict[int, Episode] = {}
    totals, ticks = np.zeros(env.num_envs), 0
    while len(ended) < env.num_envs:
        noise = None if greedy else rng.gumbel(size=(env.num_envs, ACTION_COUNT))
        actions, state = predict(model.policy, seen, state, starts, masks, noise)
        seen, rewards, starts, infos = env.step(actions)
        totals, ticks = totals + rewards, ticks + 1
        for slot in set(np.flatnonzero(starts).tolist()) - ended.keys():
            if not {"is_success", "outcome"} <= infos[slot].keys():
                raise ValueError("the env's infos must keep LanePush's is_success and outcome")
            won, outcome = bool(infos[slot]["is_success"]), Outcome(infos[slot]["outcome"])
            ended[slot] = Episode(first + slot, won, outcome.name.lower(), ticks, totals.item(slot))
    return [ended[slot] for slot in sorted(ended)]


def episodes_in(env: Any, model: BaseAlgorithm, seeds: range, greedy: bool) -> list[Episode]:
    """Play as many episodes as there are seeds, from the first on. Rows count the env's steps."""
    adapted, episodes = _as_vec_env(env), list[Episode]()
    seats = len(adapted.get_attr("agents", 0)[0]) if adapted.has_attr("agents") else 1
    with _frozen_statistics(adapted):
        while len(episodes) < len(seeds):
            first = seeds.start + len(episodes) * seats
            episodes += _first_episodes(model, adapted, first, greedy)[::seats]
    return episodes[: len(seeds)]

"""Our environments and the peers, ready to be timed. Resets are included.

Each round plays new games: the default encoder would know the cells of earlier ones.
"""

import dataclasses
import functools
import itertools
import time
from collections.abc import Iterable
from typing import Any

import gymnasium as gym
import numpy as np
from timing import Contestant, repeating

from moba_lanepush import Scenario, multi_agent_vec, parallel_env
from moba_lanepush.engine.vocabulary import TICK_LIMIT

RAW, EMBEDDED, MINIGRID = "LanePush-v0", "LanePushEmbedding-v1", "minigrid:MiniGrid-DoorKey-8x8-v0"
_SETTLED_GAMES, _SINGLE_STEPS = 1024, 5_000


def _five_a_side() -> Scenario:
    lane = Scenario.named("lane-hard")
    (attackers, creeps), (tower, defenders, guards) = lane.attackers, lane.defenders
    return dataclasses.replace(
        lane,
        attackers=(dataclasses.replace(attackers, count=5), creeps),
        defenders=(tower, dataclasses.replace(defenders, count=5), guards),
    )


SCENARIOS = {name: name for name in ("lane", "lane-easy", "lane-hard", "scatter")} | {
    "5 against 5": _five_a_side()
}


def _random_actions(choices: int, *shape: int) -> Any:
    return np.random.default_rng(0).integers(choices, size=(997, *shape))


def _play(env: gym.Env[Any, Any], actions: Iterable[int]) -> None:
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()


def single(env: gym.Env[Any, Any], play: str = "random") -> Contestant:
    """Step one env at random, or through games that `expert` played."""
    env.reset(seed=0)
    if play == "random":
        actions = _random_actions(env.action_space.n).tolist()
        return repeating(lambda: _play(env, actions) or len(actions))
    game, seeds = env.unwrapped, itertools.count()

    def contestant() -> float:
        game.reset(seed=(seed := next(seeds)))
        record = []
        for _ in range(_SINGLE_STEPS):
            record.append(game.bot_action())
            _play(game, record[-1:])
        env.reset(seed=seed)
        start = time.perf_counter()
        _play(env, record)
        return len(record) / (time.perf_counter() - start)

    return contestant


def at_random(envs: Any, count: int, choices: int = 8) -> Contestant:
    """Step any batch of envs at random."""
    actions = itertools.cycle(_random_actions(choices, count))
    envs.reset()
    return repeating(lambda: len(envs.step(next(actions))[1]))


def envpool() -> Contestant:
    import envpool

    pool = envpool.make_gymnasium("MiniGrid-DoorKey-8x8-v0", num_envs=1024, num_threads=1)
    return at_random(pool, 1024, choices=7)


def _actions(game: Any, play: str, rng: np.random.Generator) -> Any:
    return game.bot_action(play) if play == "expert" else rng.integers(8, size=game.num_envs)


@functools.cache
def _settled(scenario: str, play: str) -> list[Any]:
    """Return games of every age: a batch that starts together also idles together."""
    game, rng = (
        gym.make_vec(RAW, _SETTLED_GAMES, scenario=SCENARIOS.get(scenario, scenario)),
        np.random.default_rng(0),
    )
    game.reset(seed=0)
    for tick in range(2 * TICK_LIMIT):
        if tick < TICK_LIMIT:
            game.reset(options={"reset_mask": np.arange(_SETTLED_GAMES) % TICK_LIMIT == tick})
        game.step(_actions(game, play, rng))
    return game.get_state()


def batched(
    count: int,
    play: str = "random",
    scenario: str = "lane",
    name: str = RAW,
    steps: int = 100_000,
    **kwargs: Any,
) -> Contestant:
    """Replay recorded actions on `make_vec`, so that choosing them is not timed."""
    envs = gym.make_vec(name, count, scenario=SCENARIOS.get(scenario, scenario), **kwargs)
    game, rng = envs.unwrapped, np.random.default_rng(1)
    game.set_state(list(itertools.islice(itertools.cycle(_settled(scenario, play)), count)), seed=0)

    def contestant() -> float:
        states, record = game.get_state(), []
        for _ in range(min(max(steps // count, 6), 3_000)):
            record.append(_actions(game, play, rng))
            if play == "expert":
                game.step(record[-1])
        game.set_state(states)
        envs.step(record[0])
        start = time.perf_counter()
        for actions in record[1:]:
            envs.step(actions)
        return count * (len(record) - 1) / (time.perf_counter() - start)

    return contestant


def multi_agent(scenario: str = "lane") -> Contestant:
    env, actions = parallel_env(SCENARIOS[scenario]), itertools.cycle(_random_actions(8).tolist())

    def work() -> int:
        if not env.agents:
            env.reset()
        return len(env.step({agent: next(actions) for agent in env.agents})[0])

    return repeating(work)


def every_seat(games: int, play: str = "random", scenario: str = "lane") -> Contestant:
    """Replay actions on `multi_agent_vec`, and count only the steps of living avatars."""
    envs, rng = multi_agent_vec(games, scenario=scenario), np.random.default_rng(0)
    ages, actions, living = np.arange(games).repeat(envs.num_envs // games) % TICK_LIMIT, [], 0
    envs.reset(seed=0)
    for tick in range(TICK_LIMIT):  # to games of every age
        envs.reset(options={"reset_mask": ages == tick})
        frames = envs.step(_actions(envs, play, rng))[0]
    states = envs.get_state()
    for _ in range(TICK_LIMIT):
        living += (envs.in_play() & frames.any(axis=(1, 2, 3))).sum()
        actions.append(_actions(envs, play, rng))
        frames = envs.step(actions[-1])[0]

    def contestant() -> float:
        envs.set_state(states)
        start = time.perf_counter()
        for row in actions:
            envs.step(row)
        return living / (time.perf_counter() - start)

    return contestant


def saving_and_restoring() -> Contestant:
    game = gym.make(RAW).unwrapped
    game.reset(seed=0)

    def work() -> int:
        for _ in range(100):
            game.set_state(game.get_state())
        return 100

    return repeating(work)


def rendering(name: str) -> Contestant:
    """Count the pixels of `rgb_array` over random play, stepping included."""
    env = gym.make(name, render_mode="rgb_array", max_episode_steps=40)
    actions = itertools.cycle(_random_actions(env.action_space.n).tolist())
    env.reset(seed=0)

    def work() -> int:
        if any(env.step(next(actions))[2:4]):
            env.reset()
        return env.render().size // 3

    return repeating(work)

"""Steps a second on one core, with random actions and resets included, beside the peers.

The contestants take turns, so that a slow spell of the machine falls on all; each figure is
the median of the rounds.
"""

import itertools
import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from moba_lanepush import generate_frames, load_encoder, parallel_env
from moba_lanepush.encoder import shipped_encoders
from moba_lanepush.wrappers import PixelView, VectorPixelView

ROUNDS, SECONDS = 5, 0.4
# A function that does some steps and returns how many.
Work = Callable[[], int]


def random_actions(count: int, *shape: int) -> Any:
    return np.random.default_rng(0).integers(count, size=(997, *shape))


def single(env: gym.Env[Any, Any]) -> Work:
    actions = random_actions(env.action_space.n).tolist()
    env.reset(seed=0)

    def work() -> int:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions)

    return work


def batched(envs: Any, count: int, choices: int = 8) -> Work:
    actions = itertools.cycle(random_actions(choices, count))
    envs.reset()

    def work() -> int:
        envs.step(next(actions))
        return count

    return work


def native(name: str, count: int, **kwargs: Any) -> Work:
    return batched(gym.make_vec(name, count, **kwargs), count)


def multi_agent() -> Work:
    env, actions = parallel_env(), itertools.cycle(random_actions(8).tolist())

    def work() -> int:
        if not env.agents:
            env.reset()
        return len(env.step({agent: next(actions) for agent in env.agents})[0])

    return work


def encoding(name: str) -> Work:
    encoder, frames = load_encoder(name), generate_frames(1024)
    return lambda: len(encoder.encode(frames))


def pictures(size: int) -> dict[str, Work]:
    from minigrid.wrappers import RGBImgPartialObsWrapper

    peer = RGBImgPartialObsWrapper(gym.make("MiniGrid-DoorKey-8x8-v0"), size)
    return {
        f"MiniGrid's `RGBImgPartialObsWrapper`, tiles of {size}": single(peer),
        f"`PixelView`, tiles of {size}": single(PixelView(gym.make("LanePush-v0"), size)),
        **{
            f"`VectorPixelView`, {count:,} envs, tiles of {size}": batched(
                VectorPixelView(gym.make_vec("LanePush-v0", count), size), count
            )
            for count in (16, 1024)
        },
    }


def contestants() -> dict[str, tuple[Work, str]]:
    """Return each contestant's work, and its peer: the first of its group."""
    import envpool

    from moba_lanepush.agents import make_sb3_env

    pool = envpool.make_gymnasium("MiniGrid-DoorKey-8x8-v0", num_envs=1024, num_threads=1)
    plain, embedded = "LanePush-v0", "LanePushEmbedding-v0"
    batches = {
        "envpool DoorKey-8x8, 1,024 envs, one thread": batched(pool, 1024, choices=7),
        **{f"`make_vec`, {count:,} envs": native(plain, count) for count in (1024, 16, 16_384)},
        "`make_vec`, 1,024 envs of `scatter`": native(plain, 1024, scenario="scatter"),
        "`make_vec`, 1,024 envs as defenders": native(plain, 1024, side="defenders"),
        "`make_vec`, 1,024 embedded envs": native(embedded, 1024),
        "`make_vec`, 1,024 envs embedded by `plain`": native(embedded, 1024, encoder="plain"),
        "`make_sb3_env`, 256 raw envs": batched(make_sb3_env(256, "raw"), 256),
        "`generate_frames`": lambda: len(generate_frames(20_000)),
        **{f"encoder `{name}`, frames": encoding(name) for name in shipped_encoders()},
    }
    singles = {
        "MiniGrid DoorKey-8x8": single(gym.make("minigrid:MiniGrid-DoorKey-8x8-v0")),
        "`gym.make`": single(gym.make(plain)),
        "`gym.make`, embedded": single(gym.make(embedded)),
        "`gym.make`, embedded by `plain`": single(gym.make(embedded, encoder="plain")),
        "`parallel_env`, agent-steps": multi_agent(),
    }
    groups = (batches, singles, pictures(8), pictures(16))
    return {name: (work, next(iter(group))) for group in groups for name, work in group.items()}


def rate(work: Work) -> float:
    steps, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < SECONDS:
        steps += work()
    return steps / elapsed


def main() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    field = contestants()
    for work, _ in field.values():
        work(), rate(work)  # compiles, and moves the games past their openings
    rounds = [{name: rate(work) for name, (work, _) in field.items()} for _ in range(ROUNDS)]
    rates = {name: statistics.median(each[name] for each in rounds) for name in field}
    print("| | a second | × the peer |\n|---|--:|--:|")
    for name, (_, peer) in field.items():
        print(f"| {name} | {rates[name] / 1000:,.0f}k | {rates[name] / rates[peer]:.2f} |")


if __name__ == "__main__":
    main()

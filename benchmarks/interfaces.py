"""Stepping, encoding and drawing, each beside its peer."""

import functools
import itertools
import time
from collections.abc import Callable
from typing import Any
from unittest import mock

import gymnasium as gym
import numpy as np
import torch
from contestants import (
    EMBEDDED,
    MINIGRID,
    RAW,
    SCENARIOS,
    at_random,
    batched,
    envpool,
    every_seat,
    multi_agent,
    rendering,
    saving_and_restoring,
    single,
)
from timing import Contestant, Goal, Race, Section, on_cores, repeating, table

from moba_lanepush import SUITE, generate_frames, load_encoder
from moba_lanepush.agents import Agent
from moba_lanepush.encoder import DEFAULT_ENCODER, shipped_frame_encoders
from moba_lanepush.engine import kernels
from moba_lanepush.engine.vocabulary import Floats
from moba_lanepush.ids import MATCHES
from moba_lanepush.models import ConvA2E, load_model
from moba_lanepush.wrappers import PixelView, VectorPixelView

BATCHES, PLAYS = (1, 16, 1024, 16_384), ("random", "expert")
OPPONENTS = {
    "`rush` or `expert`": ["rush", "expert"],
    "a function": lambda frames: np.zeros(len(frames), int),
    "`ppo-defender`": "ppo-defender",
}
_BY_BATCH = [f"{count:,}" for count in BATCHES]
ENCODERS = [*(name for name in shipped_frame_encoders() if name.endswith("-v1")), "faithful", "fca"]


def vector() -> Section:
    race = Race({"envpool": envpool()} | {play: batched(1024, play) for play in PLAYS}, 21)
    goals = [
        Goal("`make_vec`, 1,024 envs, random", race.ratio("random", "envpool"), 10, "× envpool"),
        Goal("the same, replaying `expert`", race.ratio("expert", "envpool"), 5, "× envpool"),
    ]
    with on_cores(2):
        race = Race({threads: batched(1024, num_threads=threads) for threads in (1, 2)}, 101)
    return Section([*goals, Goal("random, on two threads", race.ratio(2, 1), 1.7, "× one thread")])


def _share_in_agent_and_engine() -> float:
    """Return the percentage of a step with `ppo-defender` that passes in it or in the tick."""
    spent = [0.0]

    def timed(function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any) -> Any:
            start, result = time.perf_counter(), function(*arguments)
            spent[0] += time.perf_counter() - start
            return result

        return run

    envs = gym.make_vec(RAW, 1024, opponent="ppo-defender")
    envs.reset(seed=0)
    actions = np.random.default_rng(0).integers(8, size=(400, 1024))
    with (
        mock.patch.object(Agent, "logits", timed(Agent.logits)),
        mock.patch.object(kernels, "step_games", timed(kernels.step_games)),
    ):
        start = time.perf_counter()
        for row in actions:
            envs.step(row)
        return 100 * spent[0] / (time.perf_counter() - start)


def seats() -> Section:
    field = {
        "envpool": envpool(),
        **{f"`multi_agent_vec`, {games:,} games": every_seat(games) for games in (16, 256, 1024)},
        **{
            f"`make_vec`, 1,024 envs, against {name}": at_random(
                gym.make_vec(RAW, 1024, opponent=policy), 1024
            )
            for name, policy in OPPONENTS.items()
        },
        "`gym.make`, against `ppo-defender`": single(gym.make(RAW, opponent="ppo-defender")),
    }
    race = Race(field)
    ratio = race.ratio("`multi_agent_vec`, 256 games", "envpool")
    share = _share_in_agent_and_engine()
    rows = [[name, race.shown(name, "envpool")] for name in field]
    return Section(
        [
            Goal("`multi_agent_vec`, 256 games, agent-steps", ratio, 10, "× envpool"),
            Goal("against `ppo-defender`, time in it and the engine", share, 80, "%"),
        ],
        (table("Other seats, on `lane` at random", ["", "a second (× envpool)"], rows),),
    )


def scenarios() -> Section:
    rows, peer = [], envpool()
    for scenario, play in itertools.product(SCENARIOS, PLAYS):
        race = Race({"envpool": peer} | {n: batched(n, play, scenario) for n in BATCHES}, 5)
        figures = [race.shown(count, "envpool") for count in BATCHES]
        rows.append([f"{scenario}, {play}", *figures, race.shown("envpool")])
    title = "`make_vec`: steps a second by the number of envs (× envpool)"
    return Section([], (table(title, ["", *_BY_BATCH, "envpool"], rows),))


def situations() -> Section:
    rows, ratios, peer = [], {}, envpool()
    for name in SUITE[2:] + MATCHES:
        field = {"envpool": peer} | {n: batched(n, "expert", name) for n in BATCHES}
        field["single"] = single(gym.make(RAW, scenario=name), "expert")
        if name in MATCHES:
            field["seats"] = every_seat(1024, "expert", name)
        race = Race(field, 5)
        ratios[name] = race.ratio("seats" if name in MATCHES else 1024, "envpool")
        figures = [race.shown(count, "envpool") for count in BATCHES]
        seats = race.shown("seats", "envpool") if name in MATCHES else ""
        rows.append([f"`{name}`", race.shown("single"), *figures, seats])
    slowest = min(SUITE[2:], key=ratios.get)
    title = "Situations, replaying `expert`: steps a second by the number of envs (× envpool)"
    return Section(
        [
            Goal(f"the slowest situation, `{slowest}`", ratios[slowest], 3, "× envpool"),
            *(Goal(f"`{name}`, agent-steps", ratios[name], 2, "× envpool") for name in MATCHES),
        ],
        (table(title, ["", "`gym.make`", *_BY_BATCH, "every seat of 1,024 games"], rows),),
    )


def one_game() -> Section:
    field = {
        "MiniGrid": single(gym.make(MINIGRID)),
        **{f"`gym.make`, {play}": single(gym.make(RAW), play) for play in PLAYS},
        **{f"embedded, {play}": single(gym.make(EMBEDDED), play) for play in PLAYS},
        "`parallel_env`, agent-steps": multi_agent(),
        "`parallel_env`, 5 against 5": multi_agent("5 against 5"),
        "`get_state` and `set_state`": saving_and_restoring(),
    }
    race = Race(field, 15)
    floors = {"`gym.make`, random": 8, "`parallel_env`, agent-steps": 8, "embedded, expert": 1.5}
    goals = [
        Goal(name, race.ratio(name, "MiniGrid"), n, "× MiniGrid") for name, n in floors.items()
    ]
    cost = race.ratio("`gym.make`, random", "`get_state` and `set_state`")
    goals.append(Goal("`get_state` and `set_state`", cost, 2, " steps", at_most=True))
    rows = [[name, race.shown(name, "MiniGrid")] for name in field]
    return Section(goals, (table("One game", ["", "a second (× MiniGrid)"], rows),))


def embedded() -> Section:
    cases = list(itertools.product(ENCODERS, PLAYS))
    # The default's rounds are long enough for its codebook to fill up and start anew.
    steps = dict.fromkeys(ENCODERS, 10_000) | {DEFAULT_ENCODER: 100_000}
    field = {
        (name, play): batched(1024, play, name=EMBEDDED, steps=steps[name], encoder=name)
        for name, play in cases
    }
    race = Race({"envpool": envpool()} | field)
    ratio = race.ratio((DEFAULT_ENCODER, "expert"), "envpool")
    rows = [
        [f"`{name}`", *(race.shown((name, play), "envpool") for play in PLAYS)] for name in ENCODERS
    ]
    return Section(
        [Goal("embedded, 1,024 envs, `expert`", ratio, 2, "× envpool")],
        (table("1,024 embedded envs: steps a second (× envpool)", ["", *PLAYS], rows),),
    )


@functools.cache
def _frames() -> Floats:
    """They hold several times as many different cells as the default encoder remembers."""
    return generate_frames(4 * max(BATCHES))


def _encoding(encode: Callable[[Floats], Floats], count: int) -> Contestant:
    batches = itertools.cycle(_frames().reshape(-1, count, *_frames().shape[1:]))
    return repeating(lambda: len(encode(next(batches))))


@torch.inference_mode()
def _eagerly(model: ConvA2E, frames: Floats) -> Floats:
    return model.encode(torch.from_numpy(frames).movedim(-1, 1)).numpy()


def encoders() -> Section:
    rows, gains, peer = [], {1: [], 256: []}, envpool()
    for name in [*ENCODERS, "pixels-v1"]:
        encoder, cells = load_encoder(name), ["", ""]
        if name in ENCODERS:
            ways = {"ours": encoder, "torch": functools.partial(_eagerly, load_model(name))}
            for count, found in gains.items():
                race = Race({way: _encoding(encode, count) for way, encode in ways.items()}, 5)
                found.append(race.ratio("ours", "torch"))
            cells = [f"{found[-1]:.1f}×" for found in gains.values()]
        race = Race({"envpool": peer} | {n: _encoding(encoder, n) for n in BATCHES}, 3)
        rows.append([f"`{name}`", *(race.shown(n, "envpool") for n in BATCHES), *cells])
    columns = ["", *_BY_BATCH, "× torch, 1 frame", "× torch, 256"]
    return Section(
        [
            Goal("`encode`, worst variant, one frame", min(gains[1]), 4, "× eager torch"),
            Goal("`encode`, worst variant, 256 frames", min(gains[256]), 1, "× eager torch"),
        ],
        (table("`encode`: frames a second by the batch (× envpool)", columns, rows),),
    )


def pictures() -> Section:
    from minigrid.wrappers import RGBImgPartialObsWrapper

    rows = []
    for size in (8, 16):
        field = {
            "MiniGrid": single(RGBImgPartialObsWrapper(gym.make(MINIGRID), size)),
            "single": single(PixelView(gym.make(RAW), size)),
            **{n: at_random(VectorPixelView(gym.make_vec(RAW, n), size), n) for n in (16, 1024)},
        }
        race = Race(field, 5)
        rows.append([str(size), *(race.shown(name, "MiniGrid") for name in field)])
    columns = ["tile", "`RGBImgPartialObsWrapper`", "`PixelView`", "16 envs", "1,024 envs"]
    ratio = Race({name: rendering(name) for name in (RAW, MINIGRID)}, 15).ratio(RAW, MINIGRID)
    return Section(
        [Goal("`rgb_array`, per pixel", ratio, 2, "× MiniGrid")],
        (table("Pixel observations: steps a second (× MiniGrid)", columns, rows),),
    )

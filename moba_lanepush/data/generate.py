"""Frames from the generator that `reset()` uses: of new maps, or of played games."""

from typing import Any, Unpack

import numpy as np

from moba_lanepush.checks import real_number, whole_number
from moba_lanepush.engine.batch import GameBatch
from moba_lanepush.engine.vocabulary import (
    ACTION_COUNT,
    AVATARS,
    FRAME_SHAPE,
    VIEW_COLUMNS,
    VIEW_ROWS,
    Bot,
    Floats,
    Integers,
    Side,
)
from moba_lanepush.envs.arena import Arena
from moba_lanepush.policies.interface import BotPolicy, Policy
from moba_lanepush.policies.loading import as_policy, task_for
from moba_lanepush.tasks.mixes import ScenarioLike, as_mix
from moba_lanepush.tasks.packing import pack_layouts, pack_setup
from moba_lanepush.tasks.scenario import Scenario
from moba_lanepush.tasks.seeds import training_seed
from moba_lanepush.tasks.task import Task, TaskSettings

ANNOTATIONS = 5
MAX_FRAMES_IN_MEMORY = 8_000_000  # 10 GB

_FRAMES_A_GAME = 250  # several episodes each, so that late ticks are as common as in play
_MOST_GAMES = 256
# Bots, and how often each acts at random instead.
_SKILLS = ((Bot.EXPERT, 0.05), (Bot.EXPERT, 0.4), (Bot.RUSH, 0.2), (Bot.RANDOM, 0.0))
# An aimless agent would otherwise fill the data with a map that everyone else has left.
_LONGEST_GAME = 80
_SCATTER = Task(scenario="scatter")
_ONLY_IN_PLAY = ("team", "opponent", "teammate", "max_episode_steps", "num_maps")


def new_frames(count: int) -> Floats:
    """Return room for so many frames, or refuse more than memory is likely to hold."""
    name = "the number of frames in memory (`lanepush dataset` writes more to disk)"
    return np.empty((whole_number(name, count, 1, MAX_FRAMES_IN_MEMORY), *FRAME_SHAPE), np.float32)


def write_opening_frames(
    frames: Floats, env_seed: int, task: Task = _SCATTER, annotations: int = ANNOTATIONS
) -> int:
    """Fill `frames` with every avatar's view of new maps; return how many maps that took."""
    batch = GameBatch(1, pack_setup(task), pack_layouts(task, {}, seated=False))
    batch.seed(np.array([env_seed], np.uint64), batch.every_game)
    return batch.write_opening_frames(frames, whole_number("annotations", annotations, 1, 1000))


def noisy_actions(actions: Integers, noise: float, rng: np.random.Generator) -> Integers:
    """Return the actions, each replaced by a random one with chance `noise`."""
    if not noise:
        return actions
    slips = rng.random(len(actions)) < noise
    return np.where(slips, rng.integers(ACTION_COUNT, size=len(actions)), actions)


def _has_defenders(scenario: Scenario) -> bool:
    return scenario.scatter is not None or bool(scenario.most(AVATARS, Side.DEFENDERS))


def varied_players(scenarios: ScenarioLike) -> list[tuple[Task, Policy, float]]:
    """Return a task, a bot and its noise, for each side at each skill."""
    mix = as_mix(scenarios)
    defended = tuple(entry for entry in mix if _has_defenders(entry[0]))
    sides = {"attackers": mix} | ({"defenders": defended} if defended else {})
    tasks = [Task(scenario=sides[s], side=s, max_episode_steps=_LONGEST_GAME) for s in sides]
    return [(task, BotPolicy(bot), noise) for task in tasks for bot, noise in _SKILLS]


def write_played_frames(
    frames: Floats, env_seed: int, arena: Arena, policy: Policy, noise: float = 0.0
) -> int:
    """Fill `frames` with what a policy's living avatars see, acting at random with chance `noise`.

    Return how many games began.
    """
    seen, outcomes = arena.reset(range(env_seed, env_seed + arena.count))
    player, rng = arena.player(policy), np.random.default_rng(env_seed)
    games, written = arena.count, 0
    while written < len(frames):
        actions = np.zeros_like(outcomes)
        slots, actions[slots] = player.choose()
        slots = slots[seen[slots, VIEW_ROWS // 2, VIEW_COLUMNS // 2, 0] > 0]  # the dead see nothing
        frames[written : written + len(slots)] = seen[slots[: len(frames) - written]]
        written += len(slots)
        seen, _, outcomes, _ = arena.step(noisy_actions(actions, noise, rng))
        if ended := int(np.count_nonzero(over := arena.over())):
            arena.restart(over, seen, outcomes)
            games += ended
    return games


def write_frames(
    frames: Floats, env_seed: int, task: Task, policy: Policy | None, noise: float = 0.0
) -> int:
    """Fill `frames` from new maps or, given a policy, from play; return how many maps it took."""
    if policy is None:
        return write_opening_frames(frames, env_seed, task)
    seats = len(Arena(task).seats) if task.team else 1
    games = min(-(-len(frames) // (_FRAMES_A_GAME * seats)), _MOST_GAMES)
    noise = real_number("noise", noise, 0, 1)
    return write_played_frames(frames, env_seed, Arena(task, games), policy, noise)


def source_of_frames(
    policy: Any, scenario: ScenarioLike | None, side: str | None, **settings: Unpack[TaskSettings]
) -> tuple[Task, Policy | None]:
    """Return the task that frames come from, and the policy that plays it, if any."""
    if policy is not None:
        return task_for(player := as_policy(policy), scenario, side, **settings), player
    task = _SCATTER.changed(scenario, side, **settings)
    for name in _ONLY_IN_PLAY:
        if getattr(task, name) != getattr(_SCATTER, name):
            raise ValueError(f"{name} goes with a policy; without one, frames are of new maps")
    return task, None


def generate_frames(
    count: int,
    scenario: ScenarioLike | None = None,
    seed: int = 0,
    *,
    policy: Any = None,
    side: str | None = None,
    **settings: Unpack[TaskSettings],
) -> Floats:
    """Return (count, 7, 9, 5) frames.

    They are every avatar's view of new `scatter` maps, five annotations a map; or, given a
    policy, what it sees as it plays its own task, or `lane`. The other arguments change either.
    """
    frames, source = new_frames(count), source_of_frames(policy, scenario, side, **settings)
    write_frames(frames, training_seed(seed, "frames"), *source)
    return frames

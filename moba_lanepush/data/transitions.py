"""Frames with what follows them: after one action, or after every action from the same state."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from moba_lanepush.checks import whole_number
from moba_lanepush.data.generate import MAX_FRAMES_IN_MEMORY, noisy_actions, varied_players
from moba_lanepush.engine.vocabulary import ACTION_COUNT, FRAME_SHAPE, Flags, Floats, Integers
from moba_lanepush.envs.arena import Arena
from moba_lanepush.policies.interface import Policy, checked_action
from moba_lanepush.tasks.mixes import ScenarioLike
from moba_lanepush.tasks.seeds import training_seed
from moba_lanepush.tasks.task import Task

MAX_TICKS = 64
_MOMENTS_A_GAME, _MOST_GAMES = 24, 256
# Neighbouring ticks of a game are much alike, and playing on costs less than branching does.
_TICKS_APART = 5


class Transitions(NamedTuple):
    """N moments of play, each followed along B branches for T ticks.

    A branch repeats its first action. Where that cannot be done, it takes any other that can.

    Attributes:
        frames: What the avatar saw: (N, 7, 9, 5), blank while it waited to respawn.
        masks: Which actions it could do: (N, 8).
        actions: What it did in each tick: (N, B, T).
        later: What it saw after each: (N, B, T, 7, 9, 5). That is blank while it is dead, and
            stays as it is once the game is over.
    """

    frames: Floats
    masks: Flags
    actions: Integers
    later: Floats


def _branch_out(
    origin: Arena, copies: Arena, firsts: Integers, ticks: int, rng: np.random.Generator
) -> Transitions:
    """Copies share their game's random stream, so its branches differ by their actions alone."""
    count, branches = firsts.shape
    copies.batch.copy_games(origin.batch, branches)
    actions = np.empty((count * branches, ticks), np.int64)
    later = np.empty((count * branches, ticks, *FRAME_SHAPE), np.float32)
    chosen = firsts = firsts.ravel()
    for tick in range(ticks):
        if tick:
            masks = copies.action_masks()
            others = (masks * rng.random(masks.shape)).argmax(1)
            chosen = np.where(masks[np.arange(len(firsts)), firsts], firsts, others)
        copies.step(chosen)
        actions[:, tick], later[:, tick] = chosen, copies.living_frames()
    return Transitions(
        origin.living_frames(),
        origin.action_masks(),
        actions.reshape(count, branches, ticks),
        later.reshape(count, branches, ticks, *FRAME_SHAPE),
    )


def _played_transitions(
    count: int,
    env_seed: int,
    player: tuple[Task, Policy, float],
    ticks: int,
    branches: Sequence[int] | None,
) -> Iterator[Transitions]:
    task, policy, noise = player
    games = min(-(-count // _MOMENTS_A_GAME), _MOST_GAMES)
    arena, copies = Arena(task, games), Arena(task, games * len(branches or [None]))
    seen, outcomes = arena.reset(range(env_seed, env_seed + games))
    seated, rng = arena.player(policy), np.random.default_rng(env_seed)
    copies.started = True
    for left in range(count, 0, -games):
        for _ in range(rng.integers(1, 2 * _TICKS_APART)):
            arena.step(noisy_actions(seated.actions(), noise, rng))
            arena.restart(arena.over(), seen, outcomes)
        own = noisy_actions(seated.actions(), noise, rng)[:, None]
        firsts = np.tile(branches, (games, 1)) if branches else own
        whole = _branch_out(arena, copies, firsts, ticks, rng)
        yield Transitions._make(each[:left] for each in whole)


def varied_transitions(
    count: int, env_seed: int, scenarios: ScenarioLike, ticks: int, branches: Sequence[int] | None
) -> Iterator[Transitions]:
    """Yield `count` transitions in small parts, in equal shares of each side at each skill."""
    players = varied_players(scenarios)
    whole_number("ticks", ticks, 0, MAX_TICKS)
    branches = branches and list(map(checked_action, branches))
    for index, player in enumerate(players):
        if share := len(range(index, count, len(players))):
            first_seed = env_seed + index * _MOST_GAMES
            yield from _played_transitions(share, first_seed, player, ticks, branches)


def generate_transitions(
    count: int,
    scenario: ScenarioLike = "lane",
    seed: int = 0,
    *,
    ticks: int = 1,
    every_action: bool = False,
) -> Transitions:
    """Return moments of both sides' play at several skills, with the `ticks` that follow each.

    There is one branch, which begins with the player's own action; with `every_action` there are
    eight, and branch b begins with action b.
    """
    frames_each = whole_number("ticks", ticks, 1, MAX_TICKS) * (ACTION_COUNT if every_action else 1)
    most = MAX_FRAMES_IN_MEMORY // (2 * frames_each + 2)  # the parts, and then the whole
    whole_number("the number of such transitions in memory", count, 1, most)
    env_seed = training_seed(seed, "transitions")
    parts = varied_transitions(
        count, env_seed, scenario, ticks, range(ACTION_COUNT) if every_action else None
    )
    return Transitions(*map(np.concatenate, zip(*parts, strict=True)))

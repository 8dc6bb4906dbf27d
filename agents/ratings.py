"""Games between two policies, and ratings from many of them."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from moba_lanepush.engine.vocabulary import AVATARS, MAX_AVATARS, Action, Side
from moba_lanepush.envs.arena import Arena
from moba_lanepush.policies.interface import Player, Policy
from moba_lanepush.tasks.mixes import as_mix
from moba_lanepush.tasks.task import BOTH, NEVER, Task

# For each game, 1 if the first policy won, -1 if the second did, and 0 if neither.
type Results = NDArray[np.int8]
type Values = NDArray[np.float64]

_ELO_POINTS = 400 / math.log(10)
# Each pair that met gets one more game, a draw: an unbeaten policy's rating would be infinite.
_IMAGINED_DRAW = 0.5


def two_sided(task: Task) -> Task:
    """Return the task with every avatar of both sides played, if both have any."""
    for scenario, _ in as_mix(task.scenario):
        has_groups = scenario.scatter is None and scenario.board is None
        if has_groups and not all(scenario.most(AVATARS, side) for side in Side):
            raise ValueError("the scenario has avatars on one side only, so two cannot play it")
    if task.longest_game == NEVER:
        raise ValueError("games that are played to their end need a limit; set max_episode_steps")
    return task.changed(side=BOTH)


def play_games(task: Task, attackers: Policy, defenders: Policy, seeds: Sequence[int]) -> Results:
    """Play each seed's game of a `two_sided` task to its end."""
    arena = Arena(task, len(seeds))
    seats = arena.batch.seats
    benches = [np.flatnonzero(seats // MAX_AVATARS == side) for side in Side]
    players = [
        Player(policy, arena.batch, seats[columns])
        for policy, columns in zip((attackers, defenders), benches, strict=True)
    ]
    actions, (_, outcomes) = (
        np.full((len(seeds), len(seats)), Action.WAIT.value),
        arena.reset(seeds),
    )
    while not arena.over().all():
        for player, columns in zip(players, benches, strict=True):
            actions[:, columns] = player.actions().reshape(len(seeds), -1)
        outcomes = arena.step(actions.ravel())[2]
    won = arena.won(outcomes).reshape(len(seeds), -1).astype(np.int8)
    return np.asarray(won[:, benches[0][0]] - won[:, benches[1][0]])


def play_both_sides(task: Task, one: Policy, other: Policy, seeds: Sequence[int]) -> Results:
    """Return `one`'s results as the attackers, and on the same seeds as the defenders: (2, N)."""
    return np.stack([play_games(task, one, other, seeds), -play_games(task, other, one, seeds)])


def elo_ratings(points: Values) -> Values:
    """Fit Bradley and Terry's model, with a mean of 0 and 400 points for odds of ten to one.

    `points[i, j]` is how often i beat j, with half a point for each draw.
    """
    import choix

    met = points + points.T > 0
    strengths = choix.ilsr_pairwise_dense(points + _IMAGINED_DRAW * met, max_iter=10_000, tol=1e-6)
    return np.asarray(_ELO_POINTS * strengths)

"""Win rates over a fixed list of seeds that training never draws."""

import dataclasses
import math
from typing import Any, Unpack

from moba_lanepush.checks import whole_number
from moba_lanepush.data.episodes import Episode, episodes_of, play_ticks
from moba_lanepush.encoder import EncoderLike
from moba_lanepush.envs.arena import Arena
from moba_lanepush.policies.interface import UnknownObservationsError
from moba_lanepush.policies.loading import as_policy, task_for
from moba_lanepush.tasks.mixes import ScenarioLike
from moba_lanepush.tasks.seeds import FIRST_TEST_SEED, FIRST_TRAINING_SEED
from moba_lanepush.tasks.task import BOTH, Task, TaskSettings

MAX_EPISODES = 10_000_000
_GAMES_AT_ONCE = 2_000
_Z_95 = 1.959964


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """A policy's episodes, and their summary. `task` is what was played, if that is known."""

    episodes: list[Episode] = dataclasses.field(repr=False)
    task: Task | None = dataclasses.field(default=None, repr=False, compare=False)

    @property
    def win_rate(self) -> float:
        """The share of episodes won."""
        return sum(episode.won for episode in self.episodes) / len(self.episodes)

    @property
    def interval(self) -> tuple[float, float]:
        """The win rate's 95% Wilson interval."""
        rate, pull = self.win_rate, _Z_95**2 / len(self.episodes)
        half = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
        low, high = ((rate + pull / 2 + sign * half) / (1 + pull) for sign in (-1, 1))
        return max(low, 0.0), min(high, 1.0)

    def __str__(self) -> str:
        low, high = self.interval
        games = len(self.episodes)
        return (
            f"{self.win_rate:.1%} wins over {games:,} games (95% interval {low:.1%} to {high:.1%})"
        )


def evaluate(
    policy: Any,
    scenario: ScenarioLike | None = None,
    side: str | None = None,
    episodes: int = 2_000,
    *,
    encoder: EncoderLike = None,
    env: Any = None,
    greedy: bool = False,
    first_seed: int = FIRST_TEST_SEED,
    **settings: Unpack[TaskSettings],
) -> Evaluation:
    """Play one episode for each of the seeds from `first_seed` on.

    Each part of the task is what you say, else the policy's own, else the usual.

    Args:
        policy: Anything that `as_policy` takes.
        scenario: A name, a `Scenario` or a weighted mix.
        side: `attackers` or `defenders`.
        episodes: How many games to play.
        encoder: What an SB3 model observed, or another encoder of a named agent's space.
        env: An SB3 model's env, with its wrappers. If they cannot be read, it is played in.
        greedy: Whether an agent or model takes its likeliest action instead of drawing one.
        first_seed: Change it while tuning, so that the default seeds stay unseen.
        settings: The rest of the task; see `TaskSettings`.
    """
    count = whole_number("episodes", episodes, 1, MAX_EPISODES)
    first = whole_number("first_seed", first_seed, 0, FIRST_TRAINING_SEED - count)
    seeds = range(first, first + count)
    try:
        player = as_policy(policy, encoder=encoder, env=env, greedy=greedy)
    except UnknownObservationsError as unknown:
        if env is None:
            raise
        if any(each is not None for each in (scenario, side, encoder, *settings.values())):
            message = f"{unknown.cause}, so that env is played as it is; set the task there"
            raise ValueError(message) from None
        from moba_lanepush.agents.wrapped import episodes_in

        return Evaluation(episodes_in(env, policy, seeds, greedy))
    task, played = task_for(player, scenario, side, **settings), []
    if task.side == BOTH:
        raise ValueError("a win rate is one side's; choose attackers or defenders as the side")
    for start in range(0, count, _GAMES_AT_ONCE):
        arena = Arena(task, len(part := seeds[start : start + _GAMES_AT_ONCE]))
        played += episodes_of(arena, part, play_ticks(player, arena, part))
    return Evaluation(played, task)

"""Self-play: one policy on both sides, against itself and against a pool of its past selves."""

import dataclasses
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from moba_lanepush.agents.joined_env import JoinedVecEnv
from moba_lanepush.agents.past_selves import PastSelves, inherit_pool
from moba_lanepush.agents.ratings import two_sided
from moba_lanepush.agents.sb3_env import make_sb3_env
from moba_lanepush.checks import real_number, require_known, whole_number
from moba_lanepush.encoder import EncoderLike
from moba_lanepush.engine.vocabulary import Side
from moba_lanepush.policies.agent import AGENT_SETTINGS, Agent
from moba_lanepush.storage import built_in_name
from moba_lanepush.tasks.mixes import weighted
from moba_lanepush.tasks.seeds import training_seed
from moba_lanepush.tasks.task import Task, TaskSettings

SELF = "self"
_AT_ONCE = 3  # past selves in play: each costs a call of its network at every tick
_GAMES_A_DRAW = 4  # the longest games that a slot plays before others are drawn


@dataclasses.dataclass(frozen=True, kw_only=True)
class SelfPlay:
    """A league's settings.

    Attributes:
        share: Of all steps, those against itself or its past; `self`'s weight among the opponents.
        past_share: Of those, the steps against past selves.
        snapshots: How many past selves the run leaves, evenly spaced, after the one it began with.
        rating_seeds: How many seeds each of those plays, on both sides, with each that rates it.
    """

    share: float = 1.0
    past_share: float = 0.2
    snapshots: int = 20
    rating_seeds: int = 100

    def __post_init__(self) -> None:
        vars(self).update(
            past_share=real_number("past_share", self.past_share, 0, 1),
            snapshots=whole_number("snapshots", self.snapshots, 1, 1000),
            rating_seeds=whole_number("rating_seeds", self.rating_seeds, 1, 10_000),
        )


def split_off_self(settings: TaskSettings, changes: Mapping[str, Any] | None) -> SelfPlay | None:
    """Take `self` out of the settings' opponents; return the league's settings, if it was there."""
    pool = weighted("policies", settings["opponent"]) if settings.get("opponent") else ()
    others = tuple(each for each in pool if not built_in_name(each[0], [SELF], AGENT_SETTINGS))
    if len(others) == len(pool):
        if changes:
            raise ValueError(f"a league's settings go with the opponent {SELF!r}")
        return None
    if settings.get("team") is False or settings.get("teammate"):
        raise ValueError("in self-play the agent plays every avatar, so it has no other teammate")
    for name in changes or {}:
        require_known("league setting", name, vars(SelfPlay()).keys() - {"share"})
    settings.update({"opponent": others, "team": True})
    share = 1 - sum(weight for _, weight in others) / sum(weight for _, weight in pool)
    return SelfPlay(share=share, **changes or {})


class League:
    """The games of a run of self-play, and who it meets in them.

    Attributes:
        env: The games against itself, where both sides learn, and then those against others.
    """

    def __init__(self, task: Task, settings: SelfPlay, teams: int, encoder: EncoderLike) -> None:
        """`teams` is how many learn at once: a game against itself holds two."""
        self._task, self._settings, self._both = task, settings, two_sided(task)
        pairs = whole_number("num_envs, in self-play,", teams, 4) // 2
        mirrored = round(pairs * settings.share * (1 - settings.past_share))
        mirrored = min(mirrored, pairs - (settings.share < 1 or settings.past_share > 0))
        # A past self is weak on a side that it has not played, so asymmetric games use both.
        sides = [Side.ATTACKERS] if task.scenarios_own("symmetric") else list(Side)
        games = (pairs - mirrored) * 2 // len(sides)
        self._against_others = [
            make_sb3_env(games, encoder, task=task, side=side.name) for side in sides if games
        ]
        against_itself = [make_sb3_env(mirrored, encoder, task=self._both)] if mirrored else []
        self.env = JoinedVecEnv(against_itself + self._against_others)

    def open(self, folder: Path, agent: Agent, steps: int, parent: Agent | None = None) -> None:
        """Take up the folder's pool, for an agent that has learned from so many steps there."""
        self._inherited = inherit_pool(folder, agent, parent) if parent else 0
        self._seed, self._budget = agent.settings["seed"], agent.settings["steps"]
        first = training_seed(self._seed, "rating")
        seeds = range(first, first + self._settings.rating_seeds)
        self._past = PastSelves(folder, self._both, seeds, agent.encoder, self._inherited + steps)
        if not self._past.steps:
            self._past.add(agent, steps)
        self._draw_opponents(steps)

    @property
    def standing(self) -> str:
        """How the latest past self did, in a few words."""
        return self._past.standing

    def keep_up(self, agent: Callable[[], Agent], steps: int) -> None:
        """Between updates, add the agent to the pool and draw other opponents, when each is due."""
        count, last = self._settings.snapshots, self._past.steps[-1] - self._inherited
        if steps * count // self._budget > last * count // self._budget:
            self._past.add(agent(), self._inherited + steps)
        if steps - self._drawn_at >= _GAMES_A_DRAW * self.env.num_envs * self._task.longest_game:
            self._draw_opponents(steps)

    def _draw_opponents(self, steps: int) -> None:
        """Favour the past selves that still win, or the agent forgets how to beat them."""
        rng, threats = np.random.default_rng([self._seed, steps]), self._past.threats()
        weights = np.square([*threats.values()])
        drawn = rng.choice([*threats], _AT_ONCE, p=weights / weights.sum())
        past, share = [self._past.policy(int(index)) for index in drawn], self._settings.share
        others = [(list(self._task.opponent), 1 - share)] if self._task.opponent else []
        for part in self._against_others:
            part.game.set_opponent([(past, share * self._settings.past_share), *others])
        self._drawn_at = steps

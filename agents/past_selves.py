"""The snapshots of a run of self-play: agents in its folder, each rated as it is taken."""

import contextlib
import functools
import shutil
from pathlib import Path

import numpy as np

from moba_lanepush.agents.ratings import Values, elo_ratings, play_both_sides
from moba_lanepush.encoder import Encoder
from moba_lanepush.engine.vocabulary import Bot
from moba_lanepush.policies.agent import AGENT_SETTINGS, Agent, AgentPolicy, load_agent
from moba_lanepush.policies.interface import BotPolicy, Policy
from moba_lanepush.storage import discard, read_record, replacing, write_record, write_table
from moba_lanepush.tasks.task import Task

POOL, RATINGS, RATING_PLOT = "pool", "ratings.csv", "ratings.png"
_GAMES = "games.json"
# The yardsticks of the ratings, whose games teach nothing. The first one's rating is 0.
_BOTS = {str(bot): bot for bot in map(BotPolicy, (Bot.RANDOM, Bot.REFLEX, Bot.EXPERT))}
_RATERS = 5  # earlier snapshots that a new one plays, from the first to the last
_SAME_GAME = ("scenario", "rules", "max_episode_steps")


def _snapshots(run: Path) -> dict[int, Path]:
    found = [path for path in run.glob(f"{POOL}/*") if path.name.isdecimal()]
    return dict(sorted((int(path.name), path) for path in found))


def _steps_of(agent: Agent, run: Path) -> int:
    """Return where the agent stands in a run's pool, or 0 if it is not there."""
    for steps, path in _snapshots(run).items():
        if read_record(path / AGENT_SETTINGS, "agent")["sha256"] == agent.digest:
            return steps
    return 0


def inherit_pool(run: Path, agent: Agent, parent: Agent) -> int:
    """Begin a run's pool with its parent's, if they play one game; return the steps inherited.

    Without its earlier selves to meet, a later stage forgets how to beat them.
    """
    is_same_game = all(agent.settings.get(name) == parent.settings.get(name) for name in _SAME_GAME)
    if parent.folder and is_same_game and not (run / POOL).exists():
        last = _steps_of(parent, parent.folder)
        with replacing(run / POOL) as draft:
            draft.mkdir()
            for steps, path in _snapshots(parent.folder).items():
                if last and steps <= last:
                    shutil.copytree(path, draft / path.name)
    return _steps_of(parent, run)


class PastSelves:
    """A run's pool.

    Attributes:
        steps: How many steps each snapshot had learned from, in order.
    """

    def __init__(
        self, run: Path, task: Task, seeds: range, encoder: Encoder | None, steps: int
    ) -> None:
        """Snapshots of more than `steps` are from after the checkpoint, and are taken anew."""
        self._run, self._task, self._seeds, self._encoder = run, task, seeds, encoder
        (run / POOL).mkdir(exist_ok=True)
        found = _snapshots(run)
        for lost in [
            *(found[each] for each in found if each > steps),
            *run.glob(f"{POOL}/.draft*"),
        ]:
            discard(lost)
        self.steps = [each for each in found if each <= steps]
        # For each snapshot, its wins, draws and losses against each bot or earlier snapshot.
        self._games = [read_record(found[each] / _GAMES, "games")["against"] for each in self.steps]
        self.policy = functools.lru_cache(16)(self._load)

    def _folder(self, steps: int) -> Path:
        return self._run / POOL / str(steps)

    def _load(self, index: int) -> Policy:
        return AgentPolicy(load_agent(self._folder(self.steps[index]), self._encoder))

    def _tally(self, one: Policy, other: Policy) -> list[int]:
        results = play_both_sides(self._task, one, other, self._seeds)
        return [int((results == result).sum()) for result in (1, 0, -1)]

    def add(self, agent: Agent, steps: int) -> None:
        """Store and rate a snapshot, and write the ratings so far."""
        count = len(self.steps)
        earlier = np.linspace(0, count - 1, min(count, _RATERS)).round().astype(int).tolist()
        raters = {**_BOTS, **{str(self.steps[index]): self.policy(index) for index in earlier}}
        games = {name: self._tally(AgentPolicy(agent), rater) for name, rater in raters.items()}
        # Its other opponents are stored beside the run, where its own folder cannot name them.
        settings = {name: each for name, each in agent.settings.items() if name != "opponent"}
        with replacing(self._folder(steps)) as draft:
            Agent(agent.weights, agent.encoder, settings | {"steps": steps}).write(draft)
            write_record(draft / _GAMES, "games", {"against": games})
        self.steps.append(steps)
        self._games.append(games)
        with contextlib.suppress(PermissionError):  # Excel locks a file that it shows
            self._report()

    def _wins(self, index: int, bot: str) -> float:
        tally = self._games[index][bot]
        return float(tally[0] / sum(tally))

    def threats(self) -> dict[int, float]:
        """Return the latest snapshot, and those that it played, with their share of the points."""
        shares = {len(self.steps) - 1: 0.5}
        for index, steps in enumerate(self.steps):
            if tally := self._games[-1].get(str(steps)):
                shares[index] = (tally[2] + tally[1] / 2) / sum(tally)
        return shares

    @property
    def standing(self) -> str:
        """How often the latest beat the bots."""
        return ", ".join(f"beats {bot} {self._wins(-1, bot):.0%}" for bot in list(_BOTS)[1:])

    def _ratings(self) -> Values:
        """Return the bots' ratings, and then the snapshots'."""
        names = {name: row for row, name in enumerate([*_BOTS, *map(str, self.steps)])}
        points = np.zeros((len(names), len(names)))
        for own, games in enumerate(self._games, len(_BOTS)):
            for other in games.keys() & names.keys():
                wins, draws, losses = games[other]
                points[own, names[other]] = wins + draws / 2
                points[names[other], own] = losses + draws / 2
        ratings = elo_ratings(points)
        return np.asarray(ratings - ratings[0])

    def _report(self) -> None:
        from matplotlib.figure import Figure
        from matplotlib.ticker import EngFormatter

        bots, own = np.split(self._ratings(), [len(_BOTS)])
        rows = [
            [steps, round(own[index]), *(self._wins(index, bot) for bot in _BOTS)]
            for index, steps in enumerate(self.steps)
        ]
        columns = ["steps", "rating", *(f"wins_against_{bot}" for bot in _BOTS)]
        write_table(self._run / RATINGS, columns, rows)
        figure = Figure(figsize=(7, 4), dpi=120, layout="constrained")
        axes = figure.add_subplot(title="Self-play", xlabel="steps", ylabel="Elo rating")
        axes.plot(self.steps, own, ".-")
        for name, rating in zip(_BOTS, bots, strict=True):
            axes.axhline(rating, color="grey", linestyle="--", linewidth=1)
            axes.annotate(f" {name}", (1, rating), xycoords=axes.get_yaxis_transform(), va="center")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        with replacing(self._run / RATING_PLOT) as draft:
            figure.savefig(draft)

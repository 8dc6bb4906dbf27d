"""Every pair of some policies, on shared seeds and both sides, with ratings."""

import collections
import contextlib
import dataclasses
import functools
import itertools
import threading
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from moba_lanepush.agents.ratings import Results, Values, elo_ratings, play_both_sides, two_sided
from moba_lanepush.checks import whole_number, worker_count
from moba_lanepush.envs.arena import Arena
from moba_lanepush.policies.interface import Policy
from moba_lanepush.policies.loading import as_policy
from moba_lanepush.ray_client import RayClient
from moba_lanepush.storage import PathLike, creating, write_bytes, write_record
from moba_lanepush.tables import code, markdown_table
from moba_lanepush.tasks.mixes import ScenarioLike
from moba_lanepush.tasks.seeds import FIRST_TEST_SEED, FIRST_TRAINING_SEED
from moba_lanepush.tasks.task import Task, TaskSettings

MAX_POLICIES, MAX_SEEDS = 64, 20_000
_SEEDS_AT_ONCE, _RESAMPLES = 500, 1_000


@dataclasses.dataclass(frozen=True, eq=False)
class Tournament:
    """The games of a tournament, and their summary. Arrays are in the order of `names`.

    Attributes:
        results: `[i, j, side, seed]` is 1 if i, on that side, beat j; -1 if it lost; else 0.
    """

    names: tuple[str, ...]
    results: Results = dataclasses.field(repr=False)
    task: Task = dataclasses.field(repr=False)
    seeds: range

    def _share(self, result: int) -> Values:
        shares = (self.results == result).mean((2, 3))
        np.fill_diagonal(shares, np.nan)
        return np.asarray(shares)

    @property
    def wins(self) -> Values:
        """The share of its games with each column that each row won."""
        return self._share(1)

    @property
    def draws(self) -> Values:
        """The share of each pair's games that neither won."""
        return self._share(0)

    @functools.cached_property
    def _points(self) -> Any:
        """Each row's points against each column, seed by seed."""
        points = self.results.sum(2, np.float32) / 2 + 1
        return points * ~np.eye(len(self.names), dtype=np.bool_)[..., None]

    def _ratings_over(self, seeds: Any) -> Values:
        counts = np.bincount(seeds, minlength=len(self.seeds)).astype(np.float32)
        return elo_ratings((self._points @ counts).astype(np.float64))

    @functools.cached_property
    def ratings(self) -> Values:
        """Elo ratings with a mean of 0."""
        return self._ratings_over(np.arange(len(self.seeds)))

    @functools.cached_property
    def intervals(self) -> Values:
        """Each rating's 95% interval, from resampling the seeds: (N, 2)."""
        from scipy.stats import bootstrap

        every = (np.arange(len(self.seeds)),)
        found = bootstrap(
            every, self._ratings_over, n_resamples=_RESAMPLES, batch=1, method="percentile", rng=0
        )
        return np.stack(found.confidence_interval, 1)

    def _best_first(self) -> list[int]:
        return np.argsort(-self.ratings, kind="stable").tolist()  # type: ignore[no-any-return]

    def __str__(self) -> str:
        order, wins, draws = self._best_first(), self.wins, np.nanmean(self.draws, 1)
        columns = ["", "rating", "95% interval", *(f"beats {code(self.names[j])}" for j in order)]
        rows = [
            [
                code(self.names[i]),
                f"{self.ratings[i]:.0f}",
                "{:.0f} to {:.0f}".format(*self.intervals[i]),
                *("" if i == j else f"{wins[i, j]:.1%}" for j in order),
                f"{draws[i]:.1%}",
            ]
            for i in order
        ]
        games = f"Each pair played {2 * len(self.seeds):,} games, as {self.task}"
        return f"{markdown_table([*columns, 'draws'], rows)}\n\n{games}."

    def figure(self) -> Any:
        """Return the win matrix as a Matplotlib figure."""
        from matplotlib.figure import Figure

        order, side = self._best_first(), 2.5 + 0.6 * len(self.names)
        wins, names = self.wins[np.ix_(order, order)], [self.names[i] for i in order]
        figure = Figure(figsize=(side + 1, side), dpi=120, layout="constrained")
        axes = figure.add_subplot(title="Wins of each row against each column")
        axes.imshow(wins, cmap="RdBu", vmin=0, vmax=1)
        rated = [f"{self.names[i]} ({self.ratings[i]:.0f})" for i in order]
        axes.set_xticks(range(len(names)), names, rotation=40, ha="right", parse_math=False)
        axes.set_yticks(range(len(names)), rated, parse_math=False)
        for row, column in itertools.permutations(range(len(names)), 2):
            colour = "white" if abs((share := wins[row, column]) - 0.5) > 0.3 else "black"
            axes.text(column, row, f"{share:.0%}", ha="center", va="center", color=colour)
        return figure

    def write(self, out: PathLike) -> None:
        """Write `results.md`, `results.json` and `wins.png` into a new folder."""
        record = {
            "task": str(self.task),
            "first_seed": self.seeds.start,
            "seeds": len(self.seeds),
            "names": self.names,
            "ratings": self.ratings.tolist(),
            "intervals": self.intervals.tolist(),
            "wins": np.ma.masked_invalid(self.wins).tolist(),
            "draws": np.ma.masked_invalid(self.draws).tolist(),
        }
        with creating(out) as draft:
            draft.mkdir()
            write_bytes(draft / "results.md", f"{self}\n".encode())
            write_record(draft / "results.json", "tournament", record)
            self.figure().savefig(draft / "wins.png")


def distinct(names: Iterable[str]) -> Iterator[str]:
    """Yield the names, with a number after each that has come before."""
    counts: collections.Counter[str] = collections.Counter()
    for name in names:
        label = name
        while counts[label]:
            counts[name] += 1
            label = f"{name} ({counts[name]})"
        counts[label] = 1
        yield label


@dataclasses.dataclass(frozen=True)
class _Round:
    """Some of the games of a pair, which are numbered as the policies are."""

    pair: tuple[int, int]
    policies: tuple[Policy, Policy]
    task: Task
    seeds: range

    def __call__(self) -> Results:
        return play_both_sides(self.task, *self.policies, self.seeds)


def _rounds(players: Mapping[str, Policy], task: Task, seeds: range) -> dict[str, _Round]:
    names, rounds = list(players), {}
    for i, j in itertools.combinations(range(len(names)), 2):
        for start in range(0, len(seeds), _SEEDS_AT_ONCE):
            part, pair = (
                seeds[start : start + _SEEDS_AT_ONCE],
                (players[names[i]], players[names[j]]),
            )
            name = f"{names[i]!r} against {names[j]!r}, from seed {part.start},"
            rounds[name] = _Round((i, j), pair, task, part)
    return rounds


def _on_threads(rounds: Mapping[str, _Round], workers: int | None) -> Iterator[tuple[str, Results]]:
    """Games and agents let go of the interpreter's lock, so threads fill the cores."""
    lock = threading.Lock()

    def goes_alone(name: str) -> bool:
        """Users' functions and models may not bear being called from two threads at once."""
        return not all(policy.is_storable for policy in rounds[name].policies)

    def play(name: str) -> tuple[str, Results]:
        with lock if goes_alone(name) else contextlib.nullcontext():
            return name, rounds[name]()

    pool = ThreadPoolExecutor(worker_count(workers))
    try:
        yield from pool.map(play, sorted(rounds, key=goes_alone))
    finally:
        pool.shutdown(cancel_futures=True)


def tournament(
    policies: Iterable[Any] | Mapping[str, Any],
    scenario: ScenarioLike | None = None,
    seeds: int = 1_000,
    *,
    greedy: bool = False,
    first_seed: int = FIRST_TEST_SEED,
    workers: int | None = None,
    ray: str | None = None,
    **settings: Unpack[TaskSettings],
) -> Tournament:
    """Let every pair play each seed twice, with sides swapped. A policy fills all a side's seats.

    Args:
        policies: Two or more of anything that `as_policy` takes, or a dict of them by name.
        scenario: A name, a `Scenario` or a weighted mix; by default `match`.
        seeds: How many seeds each pair plays.
        greedy: Whether agents and models take their likeliest action instead of drawing one.
        first_seed: Change it while tuning, so that the default seeds stay unseen.
        workers: How many threads play; by default one for each core.
        ray: The address of a Ray cluster to play on instead.
        settings: The rest of the task, such as `rules`; see `TaskSettings`.
    """
    if isinstance(policies, str):
        raise ValueError(f"a tournament needs a list of policies, not only {policies!r}")
    if ray is not None and workers is not None:
        raise ValueError("workers go without ray, which uses the cluster's free cores")
    given = list(policies.values() if isinstance(policies, Mapping) else policies)
    count = whole_number("the number of policies", len(given), 2, MAX_POLICIES)
    number = whole_number("seeds", seeds, 2, MAX_SEEDS)
    first = whole_number("first_seed", first_seed, 0, FIRST_TRAINING_SEED - number)
    task = two_sided(Task(scenario="match").changed(scenario, **settings))
    Arena(task)  # which refuses a bad scenario at once
    players = [as_policy(each, greedy=greedy) for each in given]
    own = (g if isinstance(g, str | Path) else p for g, p in zip(given, players, strict=True))
    names = tuple(distinct(map(str, policies if isinstance(policies, Mapping) else own)))
    every_seed = range(first, first + number)
    rounds = _rounds(dict(zip(names, players, strict=True)), task, every_seed)
    results = np.zeros((count, count, 2, number), np.int8)
    for name, played in RayClient(ray).results(rounds) if ray else _on_threads(rounds, workers):
        (i, j), part = rounds[name].pair, np.array(rounds[name].seeds) - first
        results[i, j][:, part], results[j, i][:, part] = played, -played[::-1]
    return Tournament(names, results, task, every_seed)

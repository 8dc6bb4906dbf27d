"""The agents' results side by side: means and interquartile means, with bootstrap intervals."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from moba_lanepush.agents.curves import Point

type Values = NDArray[np.float64]
# Reduces the runs of each situation, (..., seeds) each, to (...).
type Aggregate = Callable[[Sequence[Values]], Values]

_ORIGIN = Point(0, 0, 0, 0, 0, 0)
_RESAMPLES, _GRID = 2_000, 101


class Result(NamedTuple):
    """One training, and its agent's wins over the test seeds."""

    seed: int
    final_win_rate: float
    curve: list[Point]

    def along(self, clock: str, grid: Any, measure: str = "win_rate") -> Values:
        """Return a measure of its curve at these steps or seconds."""
        points = [_ORIGIN, *self.curve]
        times, values = ([getattr(point, name) for point in points] for name in (clock, measure))
        return np.asarray(np.interp(grid, times, values))


def mean(situations: Sequence[Values]) -> Values:
    """Return the mean of the situations' means."""
    return np.asarray(np.mean([runs.mean(-1) for runs in situations], 0))


def interquartile_mean(situations: Sequence[Values]) -> Values:
    """Return the mean of the middle half of all runs (Agarwal et al., NeurIPS 2021)."""
    runs = np.sort(np.concatenate(situations, -1))
    quarter = runs.shape[-1] // 4
    return np.asarray(runs[..., quarter : runs.shape[-1] - quarter].mean(-1))


def with_interval(aggregate: Aggregate, situations: Sequence[Values]) -> Values:
    """Return an aggregate and its 95% interval, from resampling each situation's seeds."""
    rng = np.random.default_rng(0)
    resampled = [
        runs[..., rng.integers(runs.shape[-1], size=(_RESAMPLES, runs.shape[-1]))]
        for runs in situations
    ]
    return np.stack([aggregate(situations), *np.quantile(aggregate(resampled), [0.025, 0.975], -1)])


def first_reaching(goal: float, wins: Any, *clocks: Any) -> tuple[float, ...]:
    """Return what each clock shows as a curve first rises to a goal, or infinity."""
    for before, after in itertools.pairwise(range(len(wins))):
        if wins[after] >= goal:
            span = slice(before, after + 1)
            return tuple(float(np.interp(goal, wins[span], clock[span])) for clock in clocks)
    return (math.inf,) * len(clocks)


def first_at(goal: float, curve: Sequence[Point]) -> tuple[float, ...]:
    """Return the steps and seconds at which one run first wins so often."""
    steps, seconds, _, wins, _, _ = zip(_ORIGIN, *curve, strict=True)
    return first_reaching(goal, wins, steps, seconds)


@dataclasses.dataclass(frozen=True)
class Entry:
    """The runs on one kind of observation, by situation."""

    runs: Mapping[str, Sequence[Result]]

    def on(self, situations: Sequence[str]) -> "Entry":
        """Return those in some situations."""
        return Entry({name: self.runs[name] for name in situations})

    def each(self, measure: Callable[[Result], Any]) -> list[Values]:
        """Return a measure of every run: (..., seeds) for each situation."""
        return [np.stack([measure(run) for run in runs], -1) for runs in self.runs.values()]

    def finals(self) -> list[Values]:
        """Return the wins over the test seeds."""
        return self.each(lambda run: run.final_win_rate)

    def grid(self, clock: str) -> Values:
        """Return evenly spaced steps or seconds, up to the usual run's last point."""
        ends = self.each(lambda run: getattr([_ORIGIN, *run.curve][-1], clock))
        return np.linspace(0, np.median(np.concatenate(ends)), _GRID)

    def curves(self, clock: str, grid: Values, measure: str = "win_rate") -> list[Values]:
        """Return every curve at the same steps or seconds."""
        return self.each(lambda run: run.along(clock, grid, measure))

    def whole_runs(self, steps: int) -> list[Values]:
        """Return the wins in training, averaged over each run."""
        return [each.mean(0) for each in self.curves("steps", np.linspace(0, steps, _GRID))]

    def first_at(self, goal: float, steps: int) -> tuple[float, ...]:
        """Return the steps, and the mean run's seconds, at which the mean wins reach a goal."""
        grid = np.linspace(0, steps, 10 * _GRID)
        wins, seconds = (mean(self.curves("steps", grid, name)) for name in ("win_rate", "seconds"))
        return first_reaching(goal, wins, grid, seconds)

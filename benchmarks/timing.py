"""Timing contestants in turns, so that a slow spell of the machine falls on all."""

import contextlib
import os
import statistics
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

from moba_lanepush.tables import markdown_table

ROUNDS, SECONDS = 7, 0.15
CORES = sorted(os.sched_getaffinity(0))
# A function that works for a moment, and returns how much it did a second.
Contestant = Callable[[], float]


class Goal(NamedTuple):
    """A figure and its target, which is a floor unless `at_most` is set."""

    name: str
    value: float
    target: float
    unit: str
    at_most: bool = False

    def cells(self) -> list[str]:
        met = self.value <= self.target if self.at_most else self.value >= self.target
        target = f"{'at most ' * self.at_most}{self.target:g}"
        return [self.name, f"{self.value:.3g}{self.unit}", target, "yes" if met else "**no**"]


class Section(NamedTuple):
    goals: list[Goal]
    tables: tuple[str, ...] = ()


@contextlib.contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Confine this thread, and what it starts, to so many cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, CORES[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def repeating(work: Callable[[], int]) -> Contestant:
    """Time a function that returns how much it did."""

    def contestant() -> float:
        done, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < SECONDS:
            done += work()
        return done / elapsed

    return contestant


class Race:
    """The rates of some contestants, round by round, after one round to warm up."""

    def __init__[Name: Hashable](
        self, field: Mapping[Name, Contestant], rounds: int = ROUNDS
    ) -> None:
        self._rounds = [{name: run() for name, run in field.items()} for _ in range(rounds + 1)][1:]

    def rate(self, name: Hashable) -> float:
        return statistics.median(each[name] for each in self._rounds)

    def ratio(self, name: Hashable, peer: Hashable) -> float:
        return statistics.median(each[name] / each[peer] for each in self._rounds)

    def shown(self, name: Hashable, peer: Hashable | None = None) -> str:
        rate = self.rate(name) / 1000
        figure = f"{rate:,.0f}k" if rate >= 10 else f"{rate:.1f}k"
        return figure if peer is None else f"{figure} ({self.ratio(name, peer):.2f}×)"


def table(title: str, columns: list[str], rows: Iterable[list[str]]) -> str:
    return f"### {title}\n\n{markdown_table(columns, rows)}"

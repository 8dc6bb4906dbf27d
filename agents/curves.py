"""Learning curves: recording one during training, and plotting it."""

import csv
import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from moba_lanepush.engine.vocabulary import TICK_LIMIT
from moba_lanepush.storage import replacing, write_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CURVE = "curve.csv"


class Point(NamedTuple):
    """The training episodes that ended since the point before.

    `seconds` is processor time, so that runs compare fairly on a machine that does other work.
    """

    steps: int
    seconds: float
    episodes: int
    win_rate: float
    mean_reward: float
    mean_ticks: float


class CurveRecorder(BaseCallback):
    """Adds points to a curve, and calls `between_rollouts` after each update.

    Quick wins end first, and would be counted too often. So a point spans as many ticks as the
    longest game, and the first after a start, when all games began together, counts one a slot.
    """

    def __init__(
        self, points: list[Point], between_rollouts: Callable[[], None], longest: int = TICK_LIMIT
    ) -> None:
        super().__init__()
        self.points, self._between_rollouts, self._longest = points, between_rollouts, longest
        self._began = time.process_time() - (points[-1].seconds if points else 0)
        self._episodes: list[tuple[bool, float, int]] = []
        self._counted_slots: set[int] | None = set()

    def _on_training_start(self) -> None:
        self._since = self.model.num_timesteps

    def _on_step(self) -> bool:
        for slot in np.flatnonzero(self.locals["dones"]).tolist():
            if self._counted_slots is not None:
                if slot in self._counted_slots:
                    continue
                self._counted_slots.add(slot)
            info = self.locals["infos"][slot]
            self._episodes.append((info["is_success"], info["episode"]["r"], info["episode"]["l"]))
        return True

    def _on_rollout_start(self) -> None:
        steps = self.model.num_timesteps
        if self._episodes and steps - self._since >= self.training_env.num_envs * self._longest:
            means = np.mean(self._episodes, axis=0).round(4).tolist()
            seconds = round(time.process_time() - self._began, 2)
            self.points.append(Point(steps, seconds, len(self._episodes), *means))
            self._episodes, self._since, self._counted_slots = [], steps, None
        self._between_rollouts()

    def _on_training_end(self) -> None:
        self._on_rollout_start()


def write_curve(folder: Path, points: Sequence[Point]) -> None:
    """Write a run's curve as CSV."""
    write_table(folder / CURVE, Point._fields, points)


def read_curve(folder: Path) -> list[Point]:
    """Read a run's curve."""
    _, *rows = csv.reader((folder / CURVE).read_text().splitlines())
    return [Point(*map(json.loads, row)) for row in rows]


def style_win_axes(axes: "Axes") -> None:
    """Format axes that hold win rates over steps or seconds."""
    from matplotlib.ticker import EngFormatter, PercentFormatter

    axes.set(xlim=(0, None), ylim=(0, 1))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(alpha=0.3)


def plot_curve(path: Path, points: Sequence[Point], title: str) -> None:
    """Write the win rate over steps as a PNG."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), dpi=120, layout="constrained")
    axes = figure.add_subplot(title=title, xlabel="steps", ylabel="wins in training")
    axes.plot([point.steps for point in points], [point.win_rate for point in points], ".-")
    style_win_axes(axes)
    with replacing(path) as draft:
        figure.savefig(draft)

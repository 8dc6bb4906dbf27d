"""The study's plots."""

from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from moba_lanepush.agents.curves import Point, style_win_axes
from moba_lanepush.encoder import Encoder
from moba_lanepush.engine.vocabulary import Channel, Floats
from moba_lanepush.storage import replacing

_OBJECTS_SHOWN = 7


def _save(figure: Figure, path: Path) -> None:
    with replacing(path) as draft:
        figure.savefig(draft, dpi=120)


def plot_variants(path: Path, rows: list[dict[str, Any]], baselines: Mapping[str, float]) -> None:
    """Plot each seed's test MSE of each variant, with the baselines."""
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.add_subplot(title="Table 4: a dot for each seed", ylabel="test MSE", yscale="log")
    for row in rows:
        axes.plot(
            [row["label"]] * len(row["test_mse"]), row["test_mse"], "o", color="C0", alpha=0.7
        )
    for (name, mse), style in zip(baselines.items(), (":", "--"), strict=True):
        axes.axhline(mse, linestyle=style, color="grey", label=name)
    axes.legend()
    _save(figure, path)


def plot_reconstructions(path: Path, frames: Floats, encoders: Mapping[str, Encoder]) -> None:
    """Plot the five channels of the first fairly full frame, as each encoder rebuilds them."""
    objects = np.count_nonzero(frames[..., Channel.OBJECT], axis=(1, 2))
    frame = frames[np.argmax(objects >= _OBJECTS_SHOWN)]
    rows = {"original": frame} | {name: e.decode(e.encode(frame)) for name, e in encoders.items()}
    figure = Figure(figsize=(8, 1.2 * len(rows)), layout="constrained")
    grid = figure.subplots(len(rows), len(Channel), subplot_kw={"xticks": [], "yticks": []})
    for line, (name, shown) in zip(grid, rows.items(), strict=True):
        line[0].set_ylabel(name)
        for axes, channel in zip(line, Channel, strict=True):
            image = axes.imshow(shown[..., channel], vmin=0, vmax=1)
    for axes, channel in zip(grid[0], Channel, strict=True):
        axes.set_title(channel.name.lower().replace("_", " "))
    figure.colorbar(image, ax=grid, shrink=0.4)
    _save(figure, path)


def plot_learning(
    path: Path, curves: Mapping[str, Sequence[Sequence[Point]]], dashed: Container[str]
) -> None:
    """Plot the median win rate over seeds, within their range, by steps and by seconds."""
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    for axes, clock in zip(figure.subplots(1, 2, sharey=True), ("steps", "seconds"), strict=True):
        for label, runs in curves.items():
            runs = [run for run in runs if run] or [[Point(0, 0, 0, np.nan, 0, 0)]]
            times = [[getattr(point, clock) for point in run] for run in runs]
            grid = np.linspace(max(each[0] for each in times), min(each[-1] for each in times), 60)
            wins = [
                np.interp(grid, each, [point.win_rate for point in run])
                for each, run in zip(times, runs, strict=True)
            ]
            style = "--" if label in dashed else "-"
            (line,) = axes.plot(grid, np.median(wins, 0), style, label=label)
            axes.fill_between(
                grid, np.min(wins, 0), np.max(wins, 0), color=line.get_color(), alpha=0.12
            )
        axes.set_xlabel(clock)
        style_win_axes(axes)
    figure.supylabel("wins in training: median and range of seeds", size="medium")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper")
    _save(figure, path)

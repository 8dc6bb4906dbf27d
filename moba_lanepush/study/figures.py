"""The study's plots."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from moba_lanepush.encoder import Encoder
from moba_lanepush.engine.vocabulary import Channel, Floats
from moba_lanepush.storage import replacing

_OBJECTS_SHOWN = 7


def save(figure: Figure, path: Path) -> None:
    """Write a figure as a PNG."""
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
    save(figure, path)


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
    save(figure, path)

"""The agents' comparison as Markdown tables and plots."""

import itertools
import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from moba_lanepush.agents.curves import style_win_axes
from moba_lanepush.ids import HELD_OUT
from moba_lanepush.storage import write_bytes
from moba_lanepush.study.board import (
    Aggregate,
    Entry,
    Values,
    first_at,
    interquartile_mean,
    mean,
    with_interval,
)
from moba_lanepush.study.figures import save
from moba_lanepush.study.observations import BASELINES, CELL_CNNS
from moba_lanepush.study.report import spread, table

GOAL = 0.8
# Okabe and Ito's colours, which colour-blind readers tell apart. With the markers, 56 pairs.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "osD^vP*X"
_PANELS_A_ROW = 5


def _wins(aggregate: Aggregate, situations: Sequence[Values]) -> str:
    has_interval = all(len(runs) > 1 for runs in situations)
    style = "{:.1f} ({:.0f}–{:.0f})" if has_interval else "{:.1f}"
    return style.format(*100 * with_interval(aggregate, situations))


def _time(value: float, unit: str = "") -> str:
    return "never" if math.isinf(value) else f"{value:,.{0 if unit else 1}f}{unit}"


def _complete(board: Mapping[str, Entry], situations: Sequence[str]) -> dict[str, Entry]:
    return {name: e.on(situations) for name, e in board.items() if set(situations) <= set(e.runs)}


def _summary(title: str, board: Mapping[str, Entry], steps: int) -> str:
    finals = {name: float(mean(board[name].finals())) for name in CELL_CNNS if name in board}
    rival = max(finals, key=finals.__getitem__, default=None)
    columns = ["", "runs", "final, mean", "final, interquartile mean", "whole run, mean"]
    columns += ["seconds a run", *([f"steps to `{rival}`'s final", "seconds"] if rival else [])]
    rows = []
    for name, entry in board.items():
        row = [
            f"`{name}`",
            str(sum(map(len, entry.runs.values()))),
            _wins(mean, entry.finals()),
            _wins(interquartile_mean, entry.finals()),
            _wins(mean, entry.whole_runs(steps)),
            _time(float(mean(entry.each(lambda run: run.along("steps", steps, "seconds"))))),
        ]
        if rival:
            reached, seconds = entry.first_at(finals[rival], steps)
            row += [_time(reached / 1000, "k"), _time(seconds)]
        rows.append(row)
    return table(title, tuple(columns), rows)


def _by_situation(
    title: str,
    board: Mapping[str, Entry],
    situations: Sequence[str],
    measure: Callable[[Entry], list[Values]],
) -> str:
    def cell(entry: Entry, situation: str) -> str:
        return _wins(mean, measure(entry.on([situation]))) if situation in entry.runs else ""

    rows = [[f"`{name}`", *(cell(entry, name) for entry in board.values())] for name in situations]
    return table(title, ("", *(f"`{name}`" for name in board)), rows)


def _time_to_goal(board: Mapping[str, Entry], situation: str) -> str:
    rows = []
    for name, entry in board.items():
        runs = entry.runs[situation]
        steps, seconds = zip(*(first_at(GOAL, run.curve) for run in runs), strict=True)
        rows.append(
            [
                f"`{name}`",
                _time(statistics.median(steps) / 1000, "k"),
                f"{_time(min(steps) / 1000, 'k')} to {_time(max(steps) / 1000, 'k')}",
                _time(statistics.median(seconds)),
                spread([run.final_win_rate for run in runs], ".1%"),
            ]
        )
    columns = ("", f"median steps to {GOAL:.0%}", "range", "median seconds", "final wins")
    return table(f"Time to {GOAL:.0%}", columns, rows)


def _draw(
    axes: Axes, board: Mapping[str, Entry], names: Sequence[str], clock: str, aggregate: Aggregate
) -> None:
    """A name's place among `names` gives its colour and marker; baselines are dashed."""
    styles = zip(names, itertools.cycle(_COLOURS), itertools.cycle(_MARKERS), strict=False)
    for place, (name, colour, marker) in enumerate(styles):
        if name in board:
            grid = board[name].grid(clock)
            wins, low, high = with_interval(aggregate, board[name].curves(clock, grid))
            line = f"{marker}{'--' if name in BASELINES else '-'}"
            marks = slice(5 + 3 * place % 25, None, 25)
            axes.plot(grid, wins, line, color=colour, markevery=marks, ms=5, lw=1.2, label=name)
            axes.fill_between(grid, low, high, color=colour, alpha=0.1, lw=0)
    top = axes.get_ylim()[1]
    style_win_axes(axes)
    axes.set(xlabel=clock, ylim=(0, min(max(top, 0.1), 1)))


def _plot_curves(path: Path, board: Mapping[str, Entry], names: Sequence[str]) -> None:
    figure = Figure(figsize=(11, max(4.2, 0.23 * len(board))), layout="constrained")
    for axes, clock in zip(figure.subplots(1, 2), ("steps", "seconds"), strict=True):
        _draw(axes, board, names, clock, interquartile_mean)
    figure.supylabel("wins in training: interquartile mean, 95% interval", size="medium")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper", handlelength=3)
    save(figure, path)


def _plot_situations(path: Path, board: Mapping[str, Entry], situations: Sequence[str]) -> None:
    columns, rows = min(len(situations), _PANELS_A_ROW), -(-len(situations) // _PANELS_A_ROW)
    figure = Figure(figsize=(3 * columns + 2, 3.2 * rows), layout="constrained")
    lines: dict[object, Artist] = {}
    for place, situation in enumerate(situations, 1):
        axes = figure.add_subplot(rows, columns, place, title=situation)
        _draw(axes, _complete(board, [situation]), list(board), "steps", mean)
        lines |= {line.get_label(): line for line in axes.get_lines()}
    figure.supylabel("wins in training: mean, 95% interval", size="medium")
    figure.legend(handles=lines.values(), loc="outside right upper", handlelength=3)
    save(figure, path)


def write_report(
    folder: Path, board: Mapping[str, Entry], situations: Sequence[str], steps: int
) -> Path:
    """Write the tables and plots. Only entries with every situation are summed up."""
    complete = _complete(board, situations)
    sections = [
        f"# PPO on {', '.join(situations)}: {steps:,} steps",
        "Wins in percent, with 95% bootstrap intervals over seeds. Final wins are over the test "
        "seeds, the others in training. Seconds are processor time.",
        _summary("Summary", complete, steps),
    ]
    if set(HELD_OUT) < set(situations):
        sections.append(_summary(f"Only {', '.join(HELD_OUT)}", _complete(board, HELD_OUT), steps))
    _plot_curves(folder / "curves.png", complete, list(board))
    if len(situations) == 1:
        sections.append(_time_to_goal(complete, situations[0]))
    else:
        _plot_situations(folder / "situations.png", board, situations)
        sections += [
            _by_situation("Final wins", board, situations, Entry.finals),
            _by_situation("Whole runs", board, situations, lambda entry: entry.whole_runs(steps)),
            "![Each situation](situations.png)",
        ]
    write_bytes(folder / "results.md", "\n\n".join([*sections, "![Curves](curves.png)\n"]).encode())
    return folder / "results.md"

"""The agents' comparison: how fast PPO learns `lane` from each kind of observation."""

import functools
import itertools
import math
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from moba_lanepush.agents import evaluate, train_agent
from moba_lanepush.agents.curves import Point, read_curve
from moba_lanepush.agents.training import DEFAULT_STEPS
from moba_lanepush.checks import whole_number
from moba_lanepush.encoder import (
    SETTINGS,
    SavedEncoder,
    load_saved_encoder,
    shipped_encoders,
    shipped_frame_encoders,
)
from moba_lanepush.storage import (
    PathLike,
    built_in_name,
    job_folder,
    write_bytes,
    write_record,
)
from moba_lanepush.study.figures import plot_learning
from moba_lanepush.study.jobs import Executor, Job, finished_results, results_of
from moba_lanepush.study.observations import BASELINES, observation
from moba_lanepush.study.report import spread, table

GOAL = 0.8
_ADDED = "encoders"


def every_observation() -> list[str]:
    """Return the names of the shipped encoders and the baselines."""
    return [*shipped_frame_encoders(), *BASELINES]


def _added(folders: Iterable[str]) -> dict[str, SavedEncoder]:
    """Open users' encoders. Each gets a label that tells its weights."""
    added = {}
    for name in folders:
        encoder = load_saved_encoder(name)
        words = "".join(each if each.isalnum() else "-" for each in Path(name).resolve().name)
        added[f"{words}-{encoder.digest[:6]}"] = encoder
    return dict(sorted(added.items()))


def _train(
    label: str, steps: int, seed: int, device: str, folder: Path, out: Path
) -> dict[str, Any]:
    held = folder / _ADDED / label
    network, encoder = ("mlp", held) if held.is_dir() else observation(label)
    agent = train_agent(
        out, encoder=encoder, network=network, steps=steps, seed=seed, device=device, progress=False
    )
    return {"seed": seed, "final_win_rate": evaluate(agent).win_rate, "curve": read_curve(out)}


def first_at_goal(curve: Sequence[Point]) -> tuple[float, float]:
    """Return the steps and seconds at which the curve first rises to the goal, or infinity."""
    for pair in itertools.pairwise([Point(0, 0, 0, 0, 0, 0), *curve]):
        if pair[1].win_rate >= GOAL:
            steps, seconds, _, wins, _, _ = zip(*pair, strict=True)
            return float(np.interp(GOAL, wins, steps)), float(np.interp(GOAL, wins, seconds))
    return math.inf, math.inf


def _row(label: str, runs: list[dict[str, Any]]) -> list[str]:
    steps, seconds = zip(*(first_at_goal(run["curve"]) for run in runs), strict=True)

    def shown(value: float, unit: str = "") -> str:
        return "never" if math.isinf(value) else f"{value:,.0f}{unit}"

    return [
        f"`{label}`",
        shown(statistics.median(steps) / 1000, "k"),
        f"{shown(min(steps) / 1000, 'k')} to {shown(max(steps) / 1000, 'k')}",
        shown(statistics.median(seconds)),
        spread([run["final_win_rate"] for run in runs], ".1%"),
    ]


def _finished_runs(folder: Path) -> dict[str, list[dict[str, Any]]]:
    """Return every finished run in the folder, those of earlier calls too, by its label."""
    runs: dict[str, list[dict[str, Any]]] = {label: [] for label in every_observation()}
    for name, result in finished_results(folder).items():
        curve = [Point(*point) for point in result["curve"]]
        runs.setdefault(name.rpartition("-seed")[0], []).append(result | {"curve": curve})
    return {
        label: sorted(each, key=lambda run: run["seed"]) for label, each in runs.items() if each
    }


def _write_results(folder: Path, results: dict[str, list[dict[str, Any]]], steps: int) -> Path:
    write_record(folder / "results.json", "agents study", {"steps": steps, "runs": results})
    curves = {label: [run["curve"] for run in runs] for label, runs in results.items()}
    plot_learning(folder / "curves.png", curves, dashed=BASELINES)
    columns = ("", f"median steps to {GOAL:.0%}", "range", "median seconds", "final wins")
    rows = [_row(label, runs) for label, runs in results.items()]
    report = table(f"PPO on lane, {steps:,} steps", columns, rows) + "\n\n![Curves](curves.png)\n"
    write_bytes(folder / "results.md", report.encode())
    return folder / "results.md"


def compare_agents(
    out: PathLike,
    names: Sequence[str],
    executor: Executor,
    steps: int = DEFAULT_STEPS,
    seeds: int = 5,
    seed: int = 0,
    device: str = "cpu",
) -> Path:
    """Train on each encoder or baseline named; return the Markdown report's path.

    Finished runs in `out` are kept, so a later call may add names or seeds.
    """
    built_in = {*BASELINES, *shipped_encoders()}
    meant = {name: built_in_name(name, built_in, SETTINGS) for name in names}
    labels = list(dict.fromkeys(filter(None, meant.values())))
    added = _added(name for name, label in meant.items() if label is None)
    numbers = range(seed, seed + whole_number("seeds", seeds, 1, 100))
    runs = list(itertools.product(numbers, [*labels, *added]))
    jobs = [
        Job(
            f"{label}-seed{number}",
            functools.partial(_train, label, steps, number, device),
            (f"{_ADDED}/{label}",) if label in added else (),
        )
        for number, label in runs
    ]
    with job_folder(out, "agents study", {"steps": whole_number("steps", steps, 1)}) as folder:
        for label, encoder in added.items():
            encoder.write(folder / _ADDED / label)
        results_of(folder, jobs, executor)
        return _write_results(folder, _finished_runs(folder), steps)

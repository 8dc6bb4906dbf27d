"""The agents' comparison: how fast PPO learns `lane` from each kind of observation."""

import functools
import itertools
import math
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from moba_lanepush.agents import evaluate, train_agent
from moba_lanepush.agents.curves import Point, read_curve
from moba_lanepush.agents.training import DEFAULT_STEPS
from moba_lanepush.encoder import load_saved_encoder, shipped_encoders, shipped_frame_encoders
from moba_lanepush.game.checks import whole_number, worker_count
from moba_lanepush.storage import (
    PathLike,
    job_folder,
    read_record,
    write_bytes,
    write_record,
)
from moba_lanepush.study.figures import plot_learning
from moba_lanepush.study.observations import BASELINES, observation
from moba_lanepush.study.report import spread, table
from moba_lanepush.study.workers import RESULT, run_jobs

GOAL = 0.8


def every_observation() -> list[str]:
    """Return the names of the shipped encoders and the baselines."""
    return [*shipped_frame_encoders(), *BASELINES]


def _label(name: str) -> str:
    """Return a name for folders and tables; a user's folder is known by its weights."""
    if name in BASELINES or name in shipped_encoders():
        return name
    encoder = load_saved_encoder(name)
    words = "".join(letter if letter.isalnum() else "-" for letter in Path(name).resolve().name)
    return f"{words}-{encoder.digest[:6]}"


def _finish(steps: int, job: tuple[str, int, Path]) -> None:
    name, seed, out = job
    network, encoder = observation(name)
    agent = train_agent(
        out, encoder=encoder, network=network, steps=steps, seed=seed, progress=False
    )
    result = {"seed": seed, "final_win_rate": evaluate(agent).win_rate, "curve": read_curve(out)}
    write_record(out / RESULT, "study run", {"result": result})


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
    steps: int = DEFAULT_STEPS,
    seeds: int = 5,
    seed: int = 0,
    workers: int | None = None,
) -> Path:
    """Train on each encoder or baseline named; return the Markdown report's path.

    Finished runs in `out` are kept, so a later call may add names or seeds.
    """
    labelled = {_label(name): name for name in names}
    numbers, workers = (
        range(seed, seed + whole_number("seeds", seeds, 1, 100)),
        worker_count(workers),
    )
    with job_folder(out, "agents study", {"steps": whole_number("steps", steps, 1)}) as folder:
        runs = {
            (label, n): folder / "runs" / f"{label}-seed{n}" for n in numbers for label in labelled
        }
        left = [
            (labelled[label], n, path)
            for (label, n), path in runs.items()
            if not (path / RESULT).exists()
        ]
        run_jobs(functools.partial(_finish, steps), left, len(runs), workers)
        results: dict[str, list[dict[str, Any]]] = {label: [] for label in labelled}
        for (label, _), path in runs.items():
            result = read_record(path / RESULT, "study run")["result"]
            results[label].append(result | {"curve": [Point(*point) for point in result["curve"]]})
        return _write_results(folder, results, steps)

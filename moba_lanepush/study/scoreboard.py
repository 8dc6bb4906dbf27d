"""The benchmark's protocol, and the rows of its scoreboard."""

import functools
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from moba_lanepush.agents.evaluation import evaluate
from moba_lanepush.checks import require_known, whole_number
from moba_lanepush.ids import MATCHES, SUITE
from moba_lanepush.storage import PathLike, job_folder, write_bytes
from moba_lanepush.study.jobs import Executor, Job, results_of
from moba_lanepush.tables import code, markdown_table
from moba_lanepush.tasks.task import Task

SITUATIONS = (*SUITE, *MATCHES)


def _task(situation: str) -> Task:
    """Return what an entry is scored on, whatever it was trained on."""
    require_known("situation", situation, SITUATIONS)
    return Task(scenario=situation, team=situation in MATCHES)


def _table(name: str, wins: Mapping[str, Sequence[float]]) -> str:
    """Return each situation's mean wins in percent, with the runs' range if there are several."""

    def cell(runs: Sequence[float]) -> str:
        spread = f" ({100 * min(runs):.0f}–{100 * max(runs):.0f})" if len(runs) > 1 else ""
        return f"{100 * statistics.mean(runs):.1f}{spread}"

    mean = [statistics.mean(map(statistics.mean, wins.values()))]
    cells = [*map(cell, wins.values()), cell(mean)]
    return markdown_table(["entry", *map(code, wins), "mean"], [[name, *cells]])


def score_policy(name: str, policies: Mapping[str, Any]) -> str:
    """Return the row of policies that are trained already, one for each situation."""
    wins = {
        each: [evaluate(policy, task=_task(each)).win_rate] for each, policy in policies.items()
    }
    return _table(code(name), wins)


def _train(stages: list[dict[str, Any]], situation: str, _: Path, folder: Path) -> dict[str, Any]:
    from moba_lanepush.agents.recipes import train_stages

    return {"wins": evaluate(train_stages(folder, stages), task=_task(situation)).win_rate}


def score_recipe(
    out: PathLike,
    executor: Executor,
    situations: Sequence[str] = SITUATIONS,
    recipe: PathLike | None = None,
    steps: int = 1_000_000,
    seeds: int = 3,
) -> str:
    """Train by a recipe in each situation, and return the row. Finished runs in `out` are kept."""
    from moba_lanepush.agents.recipes import read_recipe, stages_of
    from moba_lanepush.agents.training import DEFAULT_STEPS

    tables = read_recipe(recipe)
    *earlier, last = stages = stages_of(tables)
    if "start_from" in stages[0]:
        raise ValueError("an entry learns from scratch within its steps; take start_from out")
    spent = sum(stage.get("steps", DEFAULT_STEPS) for stage in earlier)
    spent += sum(stage.get("imitate", 0) for stage in (*earlier, last))
    left = whole_number("steps, which include every stage and imitation,", steps, spent + 1) - spent

    def job(situation: str, seed: int) -> Job:
        task = {"scenario": situation, "team": _task(situation).team or None}
        own = stages_of(tables, steps=left, seed=seed * len(stages), progress=False, **task)
        return Job(f"{situation}-seed{seed}", functools.partial(_train, own, situation))

    numbers = range(whole_number("seeds", seeds, 1, 100))
    jobs = {(each, seed): job(each, seed) for seed in numbers for each in situations}
    with job_folder(out, "benchmark", {"recipe": tables, "steps": steps}) as folder:
        results = dict(zip(jobs, results_of(folder, [*jobs.values()], executor), strict=True))
        wins = {each: [results[each, seed]["wins"] for seed in numbers] for each in situations}
        name = "PPO, defaults" if recipe is None else f"PPO, recipe {code(Path(recipe).stem)}"
        table = _table(f"{name}, {steps:,} steps, {seeds} seed{'s' * (seeds > 1)}", wins)
        write_bytes(folder / "results.md", f"{table}\n".encode())
    return table

"""Running the paper's study, keeping finished runs."""

import dataclasses
import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from moba_lanepush.data.measures import TEST_FRAMES, measure_encoder
from moba_lanepush.data.shards import MANIFEST, SHARD_FRAMES, load_dataset
from moba_lanepush.data.writing import write_dataset
from moba_lanepush.encoder import load_encoder
from moba_lanepush.engine.vocabulary import Floats
from moba_lanepush.models import load_model, train_encoder
from moba_lanepush.storage import PathLike, job_folder, write_bytes, write_record
from moba_lanepush.study.baselines import baseline_errors
from moba_lanepush.study.figures import plot_reconstructions, plot_variants
from moba_lanepush.study.jobs import Executor, Job, results_of
from moba_lanepush.study.plan import Plan, Run
from moba_lanepush.study.report import markdown_report, summarise


def _test_frames(folder: Path, plan: Plan) -> Floats:
    return np.asarray(load_dataset(folder / "data", slice(plan.training_shards, None)))


def _write_data(folder: Path, plan: Plan, workers: int | None, progress: bool) -> None:
    frames = (plan.training_shards + plan.test_shards) * SHARD_FRAMES
    write_dataset(folder / "data", frames, seed=plan.seed, workers=workers, progress=progress)


def _train(plan: Plan, run: Run, device: str, folder: Path, out: Path) -> dict[str, Any]:
    if not (folder / "data" / MANIFEST).exists():  # on another machine
        _write_data(folder, plan, workers=1, progress=False)
    data = load_dataset(folder / "data", slice(run.shards))
    encoder = train_encoder(
        out,
        run.attention,
        "mse",
        data=data,
        embedding=run.embedding,
        updates=run.updates,
        batch_size=run.batch_size,
        seed=run.seed,
        device=device,
        threads=1,
        progress=False,
    )
    test = measure_encoder(encoder, _test_frames(folder, plan))
    return {
        "training_mse": measure_encoder(encoder, data[:TEST_FRAMES]).mse,
        "test_mse": test.mse,
        "relative_error": test.relative_error,
        "exact_objects": test.exact_objects,
        "parameters": sum(parameter.numel() for parameter in load_model(encoder).parameters()),
        "seconds": encoder.settings["training"]["seconds"],
    }


def _write_results(
    folder: Path, plan: Plan, jobs: Mapping[Run, Job], results: Mapping[Run, Any]
) -> Path:
    test = _test_frames(folder, plan)
    baselines = baseline_errors(load_dataset(folder / "data", slice(plan.run().shards)), test)
    tables = {
        title: [summarise(row, results) for row in rows] for title, rows in plan.tables().items()
    }
    record = {"plan": dataclasses.asdict(plan), "baselines": baselines, "tables": tables}
    write_record(folder / "results.json", "study", record)
    plot_variants(
        folder / "table4.png", [summarise(row, results) for row in plan.variants()], baselines
    )
    encoders = {
        row.label: load_encoder(jobs[row.runs[0]].folder(folder)) for row in plan.variants()
    }
    plot_reconstructions(folder / "figure7.png", test, encoders)
    write_bytes(folder / "results.md", markdown_report(plan, tables, baselines).encode())
    return folder / "results.md"


def run_study(
    out: PathLike,
    plan: Plan,
    executor: Executor,
    device: str = "auto",
    workers: int | None = None,
) -> Path:
    """Run what is not yet finished in `out`, and return the path of the Markdown report.

    `workers` is how many of this machine's cores write the dataset; by default all.
    """
    # The slowest variants come last in the plan: start them first.
    jobs = {
        run: Job(run.name, functools.partial(_train, plan, run, device))
        for run in plan.runs()[::-1]
    }
    with job_folder(out, "study", dataclasses.asdict(plan)) as folder:
        _write_data(folder, plan, workers, progress=True)
        results = results_of(folder, list(jobs.values()), executor)
        return _write_results(folder, plan, jobs, dict(zip(jobs, results, strict=True)))

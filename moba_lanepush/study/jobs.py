"""A study as jobs that can run anywhere."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from moba_lanepush.storage import read_record, write_record

RESULT = "result.json"


class Job(NamedTuple):
    """One run.

    Attributes:
        work: Given the study's folder and the run's own, trains there and returns the result.
        inputs: The study's subfolders that it reads, and cannot make again from seeds.
    """

    name: str
    work: Callable[[Path, Path], dict[str, Any]]
    inputs: tuple[str, ...] = ()

    def folder(self, study: Path) -> Path:
        """Return where it writes."""
        return study / "runs" / self.name

    def finish(self, study: Path) -> None:
        """Do the work, and mark the run as finished."""
        result = self.work(study, self.folder(study))
        write_record(self.folder(study) / RESULT, "study run", {"result": result})


# Finishes jobs in a study's folder, and yields once for each.
type Executor = Callable[[Path, Sequence[Job]], Iterator[None]]


def finished_results(study: Path) -> dict[str, dict[str, Any]]:
    """Return the result of every finished run in a study's folder, by its name."""
    paths = sorted(study.glob(f"runs/[!.]*/{RESULT}"))
    return {path.parent.name: read_record(path, "study run")["result"] for path in paths}


def results_of(study: Path, jobs: Sequence[Job], executor: Executor) -> list[dict[str, Any]]:
    """Run the jobs that are not yet finished, and return every job's result."""
    if left := [job for job in jobs if not (job.folder(study) / RESULT).exists()]:
        list(tqdm(executor(study, left), "runs", len(jobs), initial=len(jobs) - len(left)))
    finished = finished_results(study)
    return [finished[job.name] for job in jobs]

"""Running a study's jobs on a Ray cluster that shares no disk with this machine."""

import functools
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from moba_lanepush.ray_client import LEAVES_LOOPBACK, RayClient
from moba_lanepush.storage import discard, replacing, write_bytes
from moba_lanepush.study.jobs import Job

type Files = Mapping[str, bytes]


def quiet_variables(home: Path) -> dict[str, str]:
    """Return the environment in which Ray's nodes contact only 127.0.0.1, given a scratch home."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")  # without it, Ray asks every cloud
    return {
        "HOME": str(home),
        "USERPROFILE": str(home),  # the home on Windows
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",  # or it reports that reporting is off
        LEAVES_LOOPBACK: "0",
    }


def _pack(folder: Path) -> Files:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def _unpack(files: Files, folder: Path) -> None:
    """Replace a folder, which appears whole or not at all."""
    with replacing(folder) as draft:
        for name, content in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            write_bytes(draft / name, content)
        discard(folder)


def _finish_elsewhere(job: Job, inputs: Mapping[str, Files]) -> Files:
    with tempfile.TemporaryDirectory(prefix="lanepush-") as scratch:
        study = Path(scratch)
        for name, files in inputs.items():
            _unpack(files, study / name)
        job.finish(study)
        return _pack(job.folder(study))


class Cluster(RayClient):
    """An executor of Ray tasks."""

    def __call__(self, study: Path, jobs: Sequence[Job]) -> Iterator[None]:
        named, packed = {job.name: job for job in jobs}, functools.cache(_pack)
        calls = {
            job.name: functools.partial(
                _finish_elsewhere, job, {name: packed(study / name) for name in job.inputs}
            )
            for job in jobs
        }
        for name, files in self.results(calls):
            _unpack(files, named[name].folder(study))
            yield

"""Running a study's jobs on a Ray cluster that shares no disk with this machine."""

import importlib.metadata
import importlib.util
import logging
import os
import socket
import tempfile
import urllib.parse
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from moba_lanepush.checks import missing_extra, require_known
from moba_lanepush.storage import discard, replacing, write_bytes
from moba_lanepush.study.jobs import Job
from moba_lanepush.variables import environment

Files: TypeAlias = Mapping[str, bytes]

_RETRIES, _CONNECT_SECONDS = 3, 5
_LEAVES_LOOPBACK = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"  # Linux heeds it too


def quiet_variables(home: Path) -> dict[str, str]:
    """Return the environment in which Ray's nodes contact only 127.0.0.1, given a scratch home."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")  # without it, Ray asks every cloud
    return {
        "HOME": str(home),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",  # or it reports that reporting is off
        _LEAVES_LOOPBACK: "0",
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


def _version() -> str:
    return importlib.metadata.version("moba-lanepush")


def _finish_elsewhere(job: Job, inputs: Mapping[str, Files], version: str) -> Files:
    if version != _version():
        raise ValueError(f"the node has moba-lanepush {_version()}; install {version} there")
    with tempfile.TemporaryDirectory(prefix="lanepush-") as scratch:
        study = Path(scratch)
        for name, files in inputs.items():
            _unpack(files, study / name)
        job.finish(study)
        return _pack(job.folder(study))


def _reach(address: str) -> str:
    """Return the IP address of a head node that listens. Ray would go on trying for minutes."""
    head = urllib.parse.urlsplit(address if "://" in address else f"//{address}")
    if not head.hostname or not head.netloc.rpartition(":")[2].isdigit():
        raise ValueError(f"a Ray address looks like 127.0.0.1:6379, not {address!r}")
    try:
        with socket.create_connection((head.hostname, head.port or 0), _CONNECT_SECONDS) as probe:
            return str(probe.getpeername()[0])
    except OSError as error:
        raise ConnectionError(
            f"no Ray cluster answers at {address} ({error}); start one, or check the address"
        ) from error


class Cluster:
    """An executor of Ray tasks, each with one core and, for the device `cuda`, one GPU."""

    def __init__(self, address: str, device: str = "cpu") -> None:
        require_known("device for a cluster", device, ("cpu", "cuda"))
        if importlib.util.find_spec("ray") is None:
            raise missing_extra("ray")
        self.address, self._gpus = address, int(device == "cuda")
        self._is_local = _reach(address).startswith(("127.", "::1"))

    def _variables(self) -> dict[str, str]:
        # Without the second, Ray finds this machine's address by a route to a public server.
        local = {_LEAVES_LOOPBACK: os.environ.get(_LEAVES_LOOPBACK, "0")} if self._is_local else {}
        return {"RAY_USAGE_STATS_ENABLED": "0", **local}

    def _connect(self) -> Any:
        import ray

        try:
            return ray.init(self.address, logging_level=logging.ERROR, log_to_driver=False)
        except (RuntimeError, ray.exceptions.RayError) as error:
            raise ConnectionError(f"Ray cannot join {self.address}: {error}") from error

    def __call__(self, study: Path, jobs: Sequence[Job]) -> Iterator[None]:
        with environment(self._variables()), self._connect():
            import ray

            if self._gpus and not ray.cluster_resources().get("GPU"):
                raise ValueError(f"the cluster at {self.address} has no GPU; choose cpu")
            task = ray.remote(_finish_elsewhere).options(num_gpus=self._gpus, max_retries=_RETRIES)
            running = {
                task.remote(
                    job, {name: _pack(study / name) for name in job.inputs}, _version()
                ): job
                for job in jobs
            }
            while running:
                (finished,), _ = ray.wait(list(running))
                job = running.pop(finished)
                try:
                    _unpack(ray.get(finished), job.folder(study))
                except ray.exceptions.RayError as error:
                    cause = getattr(error, "cause", error)
                    raise ChildProcessError(f"{job.name} failed on the cluster: {cause}") from error
                yield

"""Calling functions on a Ray cluster."""

import importlib.metadata
import importlib.util
import logging
import os
import socket
import urllib.parse
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from moba_lanepush.checks import missing_extra, require_known
from moba_lanepush.variables import environment

_RETRIES, _CONNECT_SECONDS = 3, 5
LEAVES_LOOPBACK = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"  # Linux heeds it too


def _version() -> str:
    return importlib.metadata.version("moba-lanepush")


def _call_elsewhere[Result](call: Callable[[], Result], version: str) -> Result:
    if version != _version():
        raise ValueError(f"the node has moba-lanepush {_version()}; install {version} there")
    return call()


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


class RayClient:
    """Runs Ray tasks, each with one core and, for the device `cuda`, one GPU."""

    def __init__(self, address: str, device: str = "cpu") -> None:
        require_known("device for a cluster", device, ("cpu", "cuda"))
        if importlib.util.find_spec("ray") is None:
            raise missing_extra("ray")
        self.address, self._gpus = address, int(device == "cuda")
        self._is_local = _reach(address).startswith(("127.", "::1"))

    def _variables(self) -> dict[str, str]:
        # Without the second, Ray finds this machine's address by a route to a public server.
        local = {LEAVES_LOOPBACK: os.environ.get(LEAVES_LOOPBACK, "0")} if self._is_local else {}
        return {"RAY_USAGE_STATS_ENABLED": "0", **local}

    def _connect(self) -> Any:
        import ray

        try:
            return ray.init(self.address, logging_level=logging.ERROR, log_to_driver=False)
        except (RuntimeError, ray.exceptions.RayError) as error:
            raise ConnectionError(f"Ray cannot join {self.address}: {error}") from error

    def results[Result](
        self, calls: Mapping[str, Callable[[], Result]]
    ) -> Iterator[tuple[str, Result]]:
        """Yield each call's name and result, as it finishes."""
        with environment(self._variables()), self._connect():
            import ray

            if self._gpus and not ray.cluster_resources().get("GPU"):
                raise ValueError(f"the cluster at {self.address} has no GPU; choose cpu")
            remote: Any = ray.remote(_call_elsewhere)
            task = remote.options(num_gpus=self._gpus, max_retries=_RETRIES)
            running = {task.remote(call, _version()): name for name, call in calls.items()}
            while running:
                (finished,), _ = ray.wait(list(running))
                name = running.pop(finished)
                try:
                    result: Any = ray.get(finished)
                except ray.exceptions.RayError as error:
                    cause = getattr(error, "cause", error)
                    raise ChildProcessError(f"{name} failed on the cluster: {cause}") from error
                yield name, result

"""A training run's weights and optimiser state as one safetensors file, with no pickle."""

import json
import signal
import threading
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import safetensors.torch
import torch
from torch import nn

from moba_lanepush.models.export import weight_bytes
from moba_lanepush.storage import write_bytes

CHECKPOINT = "checkpoint.safetensors"
CHECKPOINT_SECONDS = 20


def require_finite(values: Iterable[torch.Tensor], checkpoint: Path) -> None:
    """Stop a run whose loss or weights hold NaN or infinity."""
    if not all(each.isfinite().all() for each in values):
        exists = checkpoint.exists()
        kept = f"{checkpoint} is the last good checkpoint" if exists else "nothing was saved"
        raise ValueError(
            f"training diverged to NaN or infinity, and {kept}; "
            "start again in another folder, with a lower learning rate"
        )


class Checkpoints:
    """Saves a run now and then. Within its `with`, a first Ctrl-C waits for the next save."""

    def __init__(
        self, path: Path, model: nn.Module, optimisers: Sequence[torch.optim.Optimizer]
    ) -> None:
        self.path, self._model, self._optimisers = path, model, optimisers
        self._saved = time.monotonic()
        self._handlers: dict[int, Any] = {}
        self._held_signal: int | None = None

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if callable(signal.getsignal(number)):
                    self._handlers[number] = signal.signal(number, self._hold)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        self._pass_on_signal()

    def _hold(self, number: int, frame: Any) -> None:
        is_second, self._held_signal = self._held_signal is not None, number
        if is_second:
            self._pass_on_signal()

    def _pass_on_signal(self) -> None:
        number, self._held_signal = self._held_signal, None
        if number is not None:
            self._handlers[number](number, None)

    def is_due(self) -> bool:
        """Is it time to save?"""
        return self._held_signal is not None or time.monotonic() - self._saved > CHECKPOINT_SECONDS

    def save(self, progress: Any) -> None:
        """Replace the checkpoint. `progress` is any JSON data."""
        tensors = {f"model/{name}": tensor for name, tensor in self._model.state_dict().items()}
        for number, optimiser in enumerate(self._optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser{number}/{index}/{key}": each for key, each in state.items()}
        require_finite(self._model.parameters(), self.path)
        text = bytearray(json.dumps(progress).encode())
        tensors["progress"] = torch.frombuffer(text, dtype=torch.uint8)
        tensors["generator"] = torch.get_rng_state()
        if (device := next(self._model.parameters()).device).type == "cuda":
            tensors["cuda_generator"] = torch.cuda.get_rng_state(device)
        write_bytes(self.path, weight_bytes(tensors))
        self._saved = time.monotonic()
        self._pass_on_signal()

    def load(self) -> Any:
        """Restore the checkpoint and return its progress, or `None` if there is none."""
        if not self.path.exists():
            return None
        try:
            tensors = safetensors.torch.load(self.path.read_bytes())
        except safetensors.SafetensorError as error:
            raise ValueError(
                f"{self.path} is damaged ({error}); delete it to start again"
            ) from error

        def section(prefix: str) -> dict[str, torch.Tensor]:
            return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

        self._model.load_state_dict(section("model/"))
        for number, optimiser in enumerate(self._optimisers):
            state: dict[int, dict[str, torch.Tensor]] = {}
            for name, value in section(f"optimiser{number}/").items():
                index, key = name.split("/")
                state.setdefault(int(index), {})[key] = value.clone()
            optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
        torch.set_rng_state(tensors["generator"])
        device = next(self._model.parameters()).device
        if device.type == "cuda" and "cuda_generator" in tensors:
            torch.cuda.set_rng_state(tensors["cuda_generator"], device)
        return json.loads(tensors["progress"].numpy().tobytes())

"""A training run's weights and optimiser state as one safetensors file, with no pickle."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import nn

from moba_lanepush.models.export import weight_bytes
from moba_lanepush.storage import write_bytes

CHECKPOINT = "checkpoint.safetensors"
CHECKPOINT_SECONDS = 20


def require_finite(values: Iterable[torch.Tensor], folder: Path) -> None:
    """Stop a run whose loss or weights hold NaN or infinity."""
    if not all(each.isfinite().all() for each in values):
        path = folder / CHECKPOINT
        kept = f"{path} is the last good checkpoint" if path.exists() else "nothing was saved"
        raise ValueError(
            f"training diverged to NaN or infinity, and {kept}; "
            "start again in another folder, with a lower learning rate"
        )


def save_checkpoint(
    folder: Path, model: nn.Module, optimisers: Sequence[torch.optim.Optimizer], progress: Any
) -> None:
    """Replace the folder's checkpoint. `progress` is any JSON data."""
    tensors = {f"model/{name}": tensor for name, tensor in model.state_dict().items()}
    for number, optimiser in enumerate(optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser{number}/{index}/{key}": value for key, value in state.items()}
    require_finite(model.parameters(), folder)
    tensors["progress"] = torch.frombuffer(
        bytearray(json.dumps(progress).encode()), dtype=torch.uint8
    )
    tensors["generator"] = torch.get_rng_state()
    write_bytes(folder / CHECKPOINT, weight_bytes(tensors))


def load_checkpoint(
    folder: Path, model: nn.Module, optimisers: Sequence[torch.optim.Optimizer]
) -> Any:
    """Restore the folder's checkpoint and return its progress, or `None` if there is none."""
    path = folder / CHECKPOINT
    if not path.exists():
        return None
    try:
        tensors = safetensors.torch.load(path.read_bytes())
    except safetensors.SafetensorError as error:
        raise ValueError(f"{path} is damaged ({error}); delete it to start again") from error

    def section(prefix: str) -> dict[str, torch.Tensor]:
        return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

    model.load_state_dict(section("model/"))
    for number, optimiser in enumerate(optimisers):
        state: dict[int, dict[str, torch.Tensor]] = {}
        for name, value in section(f"optimiser{number}/").items():
            index, key = name.split("/")
            state.setdefault(int(index), {})[key] = value.clone()
        optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
    torch.set_rng_state(tensors["generator"])
    return json.loads(tensors["progress"].numpy().tobytes())

"""Choosing where and how torch computes."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from moba_lanepush.checks import whole_number


def choose_device(name: str) -> torch.device:
    """Return the named device; `auto` is CUDA where there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name.partition(":")[0] not in ("cpu", "cuda"):
        raise ValueError(f"unknown device {name!r}; choose from auto, cpu, cuda, cuda:N")
    if name != "cpu" and not torch.cuda.is_available():
        raise ValueError(f"torch finds no CUDA device for {name!r}; choose cpu")
    return torch.device(name)


def has_fast_bfloat16(device: torch.device) -> bool:
    """Is this a CPU with bfloat16 instructions? Small models gain nothing from them on a GPU."""
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def emulates_bfloat16(device: torch.device) -> bool:
    """Is this a CPU whose bfloat16 products are some twenty times slower than float32 ones?"""
    return device.type == "cpu" and not has_fast_bfloat16(device)


class KeepFloat32(TorchFunctionMode):
    """Turns casts to bfloat16 into copies. Torch's Muon makes them, and has no setting for it."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return (torch.clone if func is torch.Tensor.bfloat16 else func)(*args, **kwargs or {})


@contextlib.contextmanager
def training_process(
    threads: int | None, seed: int, device: torch.device | None = None
) -> Iterator[None]:
    """Seed the CPU and the device and set torch's threads for a run, and put all back after."""
    # Freeing one large block teaches glibc to keep such memory, instead of handing it to the
    # system and faulting it in again at every update.
    np.empty(31 << 20, np.uint8)
    before = torch.get_num_threads()
    torch.set_num_threads(before if threads is None else whole_number("threads", threads, 1, 1024))
    try:
        gpus = [device] if device is not None and device.type == "cuda" else []
        with torch.random.fork_rng(gpus, device_type="cuda"):
            # `torch.manual_seed` would seed every GPU too.
            torch.default_generator.manual_seed(seed := whole_number("seed", seed, 0, 2**32 - 1))
            for gpu in gpus:
                with torch.cuda.device(gpu):
                    torch.cuda.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(before)

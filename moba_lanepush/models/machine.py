"""Choosing where and how torch computes."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from moba_lanepush.checks import whole_number


def _why_unusable(device: torch.device) -> str | None:
    """Only running a kernel shows whether this build of torch serves a GPU."""
    if (device.index or 0) >= (count := torch.cuda.device_count()):
        return f"torch finds {count or 'no'} CUDA device{'s' * (count > 1)}"
    try:
        torch.ones(1, device=device).add(1).item()
    except RuntimeError as error:
        return str(error).splitlines()[0]
    return None


def choose_device(name: str) -> torch.device:
    """Return the named device; `auto` is CUDA where that works."""
    if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9][0-9]?))?", name):
        raise ValueError(f"unknown device {name!r}; choose from auto, cpu, cuda, cuda:N")
    device = torch.device("cuda" if name == "auto" else name)
    if device.type == "cpu" or not (cause := _why_unusable(device)):
        return device
    if name != "auto":
        raise ValueError(f"cannot use {name!r}: {cause}; choose cpu")
    return torch.device("cpu")


def has_fast_bfloat16(device: torch.device) -> bool:
    """Is this a CPU with bfloat16 instructions? Small models gain nothing from them on a GPU."""
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def emulates_bfloat16(device: torch.device) -> bool:
    """Is this a CPU whose bfloat16 products are some twenty times slower than float32 ones?"""
    return device.type == "cpu" and not has_fast_bfloat16(device)


class KeepFloat32(TorchFunctionMode):
    """Turns casts to bfloat16 into copies. Torch's Muon makes them, and has no setting for it."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        is_cast = func is torch.Tensor.to and any(
            each is torch.bfloat16 for each in (*args, *kwargs.values())
        )
        return (
            args[0].clone() if is_cast or func is torch.Tensor.bfloat16 else func(*args, **kwargs)
        )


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
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError) or "DefaultCPUAllocator" in str(error):
            raise MemoryError(str(error)) from error
        raise
    finally:
        torch.set_num_threads(before)

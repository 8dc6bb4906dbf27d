"""Bilinear sampling of a convolution's taps on the CPU, with its gradient, in Numba."""

import math
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

from moba_lanepush.jit import cached

# Reordering sums lets the loops over channels use vector instructions.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",
}
_BORDER = 2  # of zeros, so that the four corners of any sample can be read without a check


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def _locate(place: Any, length: int) -> tuple[int, Any]:
    """Return the bordered index before a place, and how far past it the place lies."""
    if not -1 <= place < length:  # outside, or not a number
        return 0, numba.float32(0)
    before = math.floor(place)
    return before + _BORDER, place - numba.float32(before)


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def _tap_place(offsets: Any, n: int, row: int, column: int, tap: int, size: int) -> Any:
    _, rows, columns, _ = offsets.shape
    y = numba.float32(row + tap // size - size // 2) + offsets[n, row, column, 2 * tap]
    x = numba.float32(column + tap % size - size // 2) + offsets[n, row, column, 2 * tap + 1]
    top, down = _locate(y, rows)
    left, right = _locate(x, columns)
    return numba.uint64(top), numba.uint64(left), down, right


@cached
@numba.njit(**_OPTIONS)  # type: ignore[untyped-decorator]
def _sample(bordered: Any, offsets: Any, size: int, taps: Any) -> None:
    for n, row, column, tap in np.ndindex(taps.shape[:4]):
        top, left, down, right = _tap_place(offsets, n, row, column, tap, size)
        one = numba.uint64(1)
        a, b = bordered[n, top, left], bordered[n, top, left + one]
        c, d = bordered[n, top + one, left], bordered[n, top + one, left + one]
        out = taps[n, row, column, tap]
        for i in range(len(out)):
            upper, lower = a[i] + right * (b[i] - a[i]), c[i] + right * (d[i] - c[i])
            out[i] = upper + down * (lower - upper)


@cached
@numba.njit(**_OPTIONS)  # type: ignore[untyped-decorator]
def _unsample(
    bordered: Any, offsets: Any, size: int, taps_grad: Any, bordered_grad: Any, offsets_grad: Any
) -> None:
    for n, row, column, tap in np.ndindex(taps_grad.shape[:4]):
        top, left, down, right = _tap_place(offsets, n, row, column, tap, size)
        grad = taps_grad[n, row, column, tap]
        by_down = by_right = numba.float32(0)
        for lower in range(2):
            for later in range(2):
                corner = (n, top + numba.uint64(lower), left + numba.uint64(later))
                values, values_grad = bordered[corner], bordered_grad[corner]
                row_share = down if lower else numba.float32(1) - down
                column_share = right if later else numba.float32(1) - right
                agreement = numba.float32(0)
                for i in range(len(grad)):
                    agreement += grad[i] * values[i]
                    values_grad[i] += grad[i] * (row_share * column_share)
                by_down += (agreement if lower else -agreement) * column_share
                by_right += (agreement if later else -agreement) * row_share
        offsets_grad[n, row, column, 2 * tap] = by_down
        offsets_grad[n, row, column, 2 * tap + 1] = by_right


class _SampleTaps(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, bordered: Tensor, offsets: Tensor) -> Tensor:
        context.save_for_backward(bordered, offsets)
        count = offsets.shape[3] // 2
        taps = bordered.new_empty(*offsets.shape[:3], count, bordered.shape[3])
        _sample(bordered.numpy(), offsets.numpy(), math.isqrt(count), taps.numpy())
        return taps

    @staticmethod
    def backward(context: Any, *grads: Tensor) -> tuple[Tensor, Tensor]:
        bordered, offsets = context.saved_tensors
        results = torch.zeros_like(bordered), torch.empty_like(offsets)
        size, outputs = math.isqrt(offsets.shape[3] // 2), (each.numpy() for each in results)
        _unsample(bordered.numpy(), offsets.numpy(), size, grads[0].contiguous().numpy(), *outputs)
        return results


def sample_taps(cells: Tensor, offsets: Tensor) -> Tensor:
    """Sample (N, H, W, C) cells at (N, H, W, 2k²) offsets, zero outside: (N, H, W, k²C)."""
    bordered = torch.nn.functional.pad(cells.float(), (0, 0, *[_BORDER] * 4)).contiguous()
    taps: Tensor = _SampleTaps.apply(bordered, offsets.float().contiguous())
    return taps.flatten(3).to(cells.dtype)

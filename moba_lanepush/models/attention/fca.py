"""Frequency channel attention."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from moba_lanepush.engine.vocabulary import VIEW_COLUMNS, VIEW_ROWS
from moba_lanepush.models.attention.gates import bottleneck

# The authors' 16 best (row, column) frequencies, best first.
FREQUENCIES = (
    *((0, 0), (0, 1), (6, 0), (0, 5), (0, 2), (1, 0), (1, 2), (4, 0)),
    *((5, 0), (1, 6), (3, 0), (0, 4), (0, 6), (0, 3), (3, 5), (2, 2)),
)


def _cosine(frequency: int, length: int) -> Tensor:
    wave = torch.cos(math.pi * frequency * (torch.arange(length) + 0.5) / length)
    return wave * math.sqrt((2 if frequency else 1) / length)


def dct_filters(rows: int, columns: int) -> Tensor:
    """Return the orthonormal DCT-II filters of the frequencies that fit: (n, rows, columns)."""
    fitting = [(u, v) for u, v in FREQUENCIES if u < rows and v < columns]
    return torch.stack([torch.outer(_cosine(u, rows), _cosine(v, columns)) for u, v in fitting])


def _as_convolution(layer: Any, x: Tensor) -> Tensor:
    return nn.functional.conv2d(x, layer.weight[:, :, None, None])


class FcaNet(nn.Module):
    """Pools each group of channels with one DCT filter, then gates the channels.

    Qin et al., "FcaNet", ICCV 2021. Departures: frequencies are not rescaled to the map, which
    would zero them on small ones; groups may be unequal; the hidden width is at least 4.
    """

    filters: Tensor

    def __init__(self, channels: int, size: tuple[int, int] = (VIEW_ROWS, VIEW_COLUMNS)) -> None:
        super().__init__()
        filters = dct_filters(*size)[:channels]
        groups = torch.arange(channels) * len(filters) // channels
        self.register_buffer("filters", filters[groups], persistent=False)
        self.excitation = bottleneck(channels, bias=False)

    def pool(self, x: Tensor) -> Tensor:
        """Return each channel's one frequency component: (N, C, 1, 1)."""
        return nn.functional.conv2d(x, self.filters[:, None], groups=len(self.filters))

    def forward(self, x: Tensor) -> Tensor:
        # ONNX Runtime stays in its fast layout only through convolutions and equal shapes.
        squeeze, _, excite = self.excitation.children()
        gates = _as_convolution(excite, _as_convolution(squeeze, self.pool(x)).relu()).sigmoid()
        if torch.compiler.is_exporting():
            gates = nn.functional.interpolate(gates, scale_factor=tuple(map(float, x.shape[2:])))
        return x * gates

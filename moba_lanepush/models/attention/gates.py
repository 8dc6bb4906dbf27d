"""Parts that several mechanisms share."""

import torch
from torch import Tensor, nn


def bottleneck(channels: int, bias: bool) -> nn.Sequential:
    """Return a C → C/16 → C network, at least 4 wide: at width 0 it would ignore its input."""
    hidden = max(channels // 16, 4)
    return nn.Sequential(
        nn.Linear(channels, hidden, bias), nn.ReLU(), nn.Linear(hidden, channels, bias)
    )


def _tap_selector(taps: int, length: int, like: Tensor) -> Tensor:
    """Return 1 where a tap joins an input place to an output place: (taps, length, length)."""
    places = torch.arange(length, device=like.device)
    tap = places[:, None] - places + taps // 2
    return (tap == torch.arange(taps, device=like.device)[:, None, None]).to(like.dtype)


def convolve_small_plane(planes: Tensor, weight: Tensor) -> Tensor:
    """Equal `conv2d` to one channel of the same size, whose CPU gradient is far slower."""
    rows, columns = planes.shape[2:]
    down = _tap_selector(weight.shape[2], rows, weight)
    across = _tap_selector(weight.shape[3], columns, weight)
    matrix = torch.einsum("aik,cajl->cijkl", down, torch.einsum("cab,bjl->cajl", weight[0], across))
    return (planes.flatten(1) @ matrix.reshape(-1, rows * columns)).reshape(-1, 1, rows, columns)


class SpatialGate(nn.Module):
    """Pools one axis by max and mean, and gates the plane that remains with a 7×7 convolution."""

    def __init__(self, axis: int = 1) -> None:
        super().__init__()
        self.axis = axis
        self.convolution = nn.Conv2d(2, 1, 7, padding=3, bias=False)
        self.normalisation = nn.BatchNorm2d(1)

    def gate(self, x: Tensor) -> Tensor:
        """Return the factors, with length 1 along the pooled axis."""
        # Pooled in the order of memory, channels last, the gradient is far quicker.
        cells, axis = x.movedim(1, -1), (self.axis - 1) or 3
        pooled = torch.stack([cells.max(axis).values, cells.sum(axis) / cells.shape[axis]], dim=1)
        if self.axis != 1:
            pooled = pooled.transpose(2, 3)
        plane = self.normalisation(convolve_small_plane(pooled, self.convolution.weight))
        return torch.sigmoid(plane).movedim(1, self.axis)

    def forward(self, x: Tensor) -> Tensor:
        return x * self.gate(x)

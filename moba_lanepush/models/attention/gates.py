"""Parts that several mechanisms share."""

import torch
from torch import Tensor, nn


def bottleneck(channels: int, bias: bool) -> nn.Sequential:
    """Return a C → C/16 → C network, at least 4 wide: at width 0 it would ignore its input."""
    hidden = max(channels // 16, 4)
    return nn.Sequential(
        nn.Linear(channels, hidden, bias), nn.ReLU(), nn.Linear(hidden, channels, bias)
    )


class SpatialGate(nn.Module):
    """Pools one axis by max and mean, and gates the plane that remains with a 7×7 convolution."""

    def __init__(self, axis: int = 1) -> None:
        super().__init__()
        self.axis = axis
        self.convolution = nn.Conv2d(2, 1, 7, padding=3, bias=False)
        self.normalisation = nn.BatchNorm2d(1)

    def gate(self, x: Tensor) -> Tensor:
        """Return the factors, with length 1 along the pooled axis."""
        pooled = torch.stack([x.amax(self.axis), x.mean(self.axis)], dim=1)
        plane = self.normalisation(self.convolution(pooled))
        return torch.sigmoid(plane).movedim(1, self.axis)

    def forward(self, x: Tensor) -> Tensor:
        return x * self.gate(x)

"""The attention gate."""

import torch
from torch import Tensor, nn


class AttentionGate(nn.Module):
    """Gates each cell by its features and a coarser signal.

    Oktay et al., "Attention U-Net", MIDL 2018. Departure: there the signal comes from a deeper
    layer, by a skip connection. Nothing may bypass an embedding, so here it is the block's own
    features, averaged over the cells.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        inner = max(channels // 2, 1)
        self.theta = nn.Conv2d(channels, inner, 1, bias=False)
        self.phi = nn.Conv2d(channels, inner, 1)
        self.psi = nn.Conv2d(inner, 1, 1)

    def gate(self, x: Tensor, signal: Tensor) -> Tensor:
        """Return one factor a cell."""
        return torch.sigmoid(self.psi(torch.relu(self.theta(x) + self.phi(signal))))

    def forward(self, x: Tensor) -> Tensor:
        return x * self.gate(x, x.mean((2, 3), keepdim=True))

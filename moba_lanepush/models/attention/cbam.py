"""The convolutional block attention module."""

import torch
from torch import Tensor, nn

from moba_lanepush.models.attention.gates import SpatialGate, bottleneck


class CBAM(nn.Module):
    """Gates the channels, then the cells.

    Woo et al., "CBAM", ECCV 2018. Departure: the hidden width is at least 4.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.excitation = bottleneck(channels, bias=True)
        self.spatial = SpatialGate()

    def forward(self, x: Tensor) -> Tensor:
        logits = self.excitation(x.mean((2, 3))) + self.excitation(x.amax((2, 3)))
        gated: Tensor = self.spatial(x * torch.sigmoid(logits)[:, :, None, None])
        return gated

"""Efficient channel attention."""

import math

import torch
from torch import Tensor, nn


class ECA(nn.Module):
    """Gates each channel by its own and its neighbours' means.

    Wang et al., "ECA-Net", CVPR 2020. Departure: the kernel is never shorter than 3.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        size = max(int((math.log2(channels) + 1) / 2) | 1, 3)
        self.convolution = nn.Conv1d(1, 1, size, padding=size // 2, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        gates = torch.sigmoid(self.convolution(x.mean((2, 3)).unsqueeze(1)))
        return x * gates.squeeze(1)[:, :, None, None]

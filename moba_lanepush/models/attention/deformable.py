"""Deformable convolution."""

from typing import Any

import torch
from torch import Tensor, nn

from moba_lanepush.models.attention.bilinear import sample_taps


def deform_conv2d_on_cpu(x: Tensor, offsets: Tensor, weight: Tensor) -> Tensor:
    """Equal torchvision's `deform_conv2d`, with the padding that keeps the size, but faster."""
    taps = sample_taps(x.permute(0, 2, 3, 1), offsets.permute(0, 2, 3, 1))
    return nn.functional.linear(taps, weight.permute(0, 2, 3, 1).flatten(1)).permute(0, 3, 1, 2)


class DeformableConv2d(nn.Conv2d):
    """A convolution whose taps sample bilinearly at learned offsets, which start at zero.

    Dai et al., "Deformable Convolutional Networks", ICCV 2017. No departure.
    """

    def __init__(self, in_channels: int, out_channels: int, kernel_size: int, **_: Any) -> None:
        # An export knows torchvision's operators only if they were imported before it began.
        import torchvision.ops  # noqa: F401

        padding = kernel_size // 2
        super().__init__(in_channels, out_channels, kernel_size, padding=padding, bias=False)
        self.offsets = nn.Conv2d(in_channels, 2 * kernel_size**2, kernel_size, padding=padding)
        for parameter in self.offsets.parameters():
            nn.init.zeros_(parameter)

    def forward(self, input: Tensor) -> Tensor:
        offsets = self.offsets(input)
        if input.device.type == "cpu" and not torch.compiler.is_exporting():
            return deform_conv2d_on_cpu(input, offsets, self.weight)
        from torchvision.ops import deform_conv2d

        result: Tensor = deform_conv2d(input, offsets, self.weight, padding=self.padding)
        return result

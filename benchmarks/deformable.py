"""Forward and backward passes of the encoder's deformable convolutions, on one CPU thread."""

import functools
import timeit
from collections.abc import Callable

import torch
from torchvision.ops import deform_conv2d

from moba_lanepush.models.accordion import BLOCKS, FEATURES
from moba_lanepush.models.attention.deformable import deform_conv2d_on_cpu

BATCH = 125


def milliseconds(operation: Callable[..., torch.Tensor], inputs: list[torch.Tensor]) -> float:
    def both_ways() -> None:
        torch.autograd.grad(operation(*inputs).square().sum(), inputs)

    return 1000 * min(timeit.repeat(both_ways, number=1, repeat=10))


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print("| convolution | ours, ms | torchvision, ms | ratio |\n|---|--:|--:|--:|")
    width, totals = FEATURES, torch.zeros(2)
    for out, size in BLOCKS:
        shapes = (BATCH, width, 7, 9), (BATCH, 2 * size**2, 7, 9), (out, width, size, size)
        inputs = [torch.randn(shape, requires_grad=True) for shape in shapes]
        operations = deform_conv2d_on_cpu, functools.partial(deform_conv2d, padding=size // 2)
        ours, theirs = times = [milliseconds(operation, inputs) for operation in operations]
        print(
            f"| {size}×{size}, {width} → {out} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.1f} |"
        )
        width, totals = out, totals + torch.tensor(times)
    print(f"| all four | {totals[0]:.1f} | {totals[1]:.1f} | {totals[1] / totals[0]:.1f} |")


if __name__ == "__main__":
    main()

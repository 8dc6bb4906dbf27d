import math

import pytest
import torch
from torch.nn import functional
from torchvision.ops import deform_conv2d

from moba_lanepush.models import Architecture, ConvA2E
from moba_lanepush.models.attention import (
    CBAM,
    ECA,
    VARIANTS,
    AttentionGate,
    DeformableConv2d,
    FcaNet,
    TripletAttention,
)
from moba_lanepush.models.attention.deformable import deform_conv2d_on_cpu
from moba_lanepush.models.attention.fca import dct_filters
from moba_lanepush.models.attention.gates import convolve_small_plane

close = torch.testing.assert_close


@pytest.fixture
def x():
    torch.manual_seed(0)
    return torch.rand(2, 32, 7, 9) + 0.5


def zeroed(module):
    for parameter in module.parameters():
        parameter.data.zero_()
    return module.eval()


def size(module):
    return sum(parameter.numel() for parameter in module.parameters())


@pytest.mark.parametrize(("channels", "hidden"), [(12, 4), (96, 6)])
def test_parameter_counts(channels, hidden):
    assert size(ECA(channels)) == 3
    assert size(FcaNet(channels)) == 2 * channels * hidden
    assert size(CBAM(channels)) == 2 * channels * hidden + hidden + channels + 100
    assert size(TripletAttention(channels)) == 300
    assert size(DeformableConv2d(channels, 5, 3)) == 9 * channels * 5 + 18 * (9 * channels + 1)


def test_eca(x):
    eca = ECA(32)
    gates = (eca(x) / x)[:, :, 0, 0]
    shuffled = x.flatten(2)[..., torch.randperm(63)].reshape(x.shape)
    close((eca(shuffled) / shuffled)[:, :, 0, 0], gates)
    x[:, 10] += 5
    moved = ((eca(x) / x)[:, :, 0, 0] - gates).abs()[0] > 1e-5
    assert moved.nonzero().flatten().tolist() == [9, 10, 11]
    close(zeroed(eca)(x), x / 2)


def test_fca(x):
    filters = dct_filters(7, 9).flatten(1)
    close(filters @ filters.T, torch.eye(16))
    fca = FcaNet(32)
    close(fca.pool(x)[:, :2, 0, 0], math.sqrt(63) * x.mean((2, 3))[:, :2])
    close(fca.pool(torch.ones_like(x))[:, 2:, 0, 0], torch.zeros(2, 30))
    assert len(dct_filters(2, 2)) == 3
    assert len(FcaNet(12).filters.unique(dim=0)) == 12


def test_gated(x):
    gate, signal = AttentionGate(32), torch.randn(2, 32, 1, 1)
    assert gate.gate(x, signal).shape == (2, 1, 7, 9)
    assert not torch.allclose(gate.gate(x, signal), gate.gate(x, -signal))
    zeroed(gate.psi)
    close(gate(x), x / 2)


def test_the_spatial_gates_convolution_is_torchs(x):
    weight = torch.randn(1, 2, 7, 7)
    expected = functional.conv2d(x[:, :2], weight, padding=3)
    close(convolve_small_plane(x[:, :2], weight), expected, atol=1e-4, rtol=1e-4)


def test_cbam(x):
    cbam = CBAM(32).eval()
    factors = (cbam(x) / x)[0].flatten(1)
    assert torch.linalg.matrix_rank(factors, rtol=1e-5) == 1
    cbam.excitation[2].bias.data += torch.randn(32) * 3
    changed = (cbam(x) / x)[0].flatten(1)
    assert not torch.allclose(changed[0] / changed[0, 0], factors[0] / factors[0, 0], atol=1e-3)
    close(zeroed(cbam)(x), x / 4)


@pytest.mark.parametrize("axis", [1, 2, 3])
def test_triplet(x, axis):
    triplet = TripletAttention(32).eval()
    for branch in triplet.children():
        if branch.axis != axis:
            zeroed(branch).normalisation.bias.data.fill_(-100)
    factors = triplet(x) / x
    constant = [factors.std(each).max() < 1e-6 for each in (1, 2, 3)]
    assert constant == [each == axis for each in (1, 2, 3)]
    close(zeroed(triplet)(x), x / 2)


def test_deformable_offsets(x):
    layer = DeformableConv2d(32, 4, 3)
    close(layer(x), functional.conv2d(x, layer.weight, padding=1))
    layer.offsets.bias.data[0::2] = 1
    close(layer(x), functional.conv2d(functional.pad(x, (1, 1, 0, 2)), layer.weight))


@pytest.mark.parametrize("spread", [0, 0.7, 6])
@pytest.mark.parametrize("kernel", [1, 3])
def test_deformable_equals_torchvision_in_values_and_gradients(x, kernel, spread):
    inputs = x, torch.randn(2, 2 * kernel**2, 7, 9) * spread, torch.randn(4, 32, kernel, kernel)
    inputs = [each.requires_grad_() for each in inputs]
    ours, theirs = deform_conv2d_on_cpu(*inputs), deform_conv2d(*inputs, padding=kernel // 2)
    close(ours, theirs, atol=1e-4, rtol=1e-4)
    pull = torch.randn_like(ours)
    close(*(torch.autograd.grad(y, inputs, pull) for y in (ours, theirs)), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("objective", ["custom", "control", "mse"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_every_parameter_gets_a_gradient(variant, objective, frames):
    torch.manual_seed(0)
    model = ConvA2E(Architecture(variant, objective))
    model.objective.loss(model, torch.from_numpy(frames[:32])).backward()
    assert [
        name for name, p in model.named_parameters() if p.grad is None or not p.grad.any()
    ] == []

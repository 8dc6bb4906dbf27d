"""The attention variants. A mechanism is a module built from a channel count that keeps shape."""

from collections.abc import Callable

from torch import nn

from moba_lanepush.models.attention.cbam import CBAM
from moba_lanepush.models.attention.deformable import DeformableConv2d
from moba_lanepush.models.attention.eca import ECA
from moba_lanepush.models.attention.fca import FcaNet
from moba_lanepush.models.attention.gated import AttentionGate
from moba_lanepush.models.attention.triplet import TripletAttention

type AttentionFactory = Callable[[int], nn.Module]

# A block's convolution, and what follows it.
type Variant = tuple[type[nn.Conv2d], AttentionFactory]

VARIANTS: dict[str, Variant] = {
    "plain": (nn.Conv2d, nn.Identity),
    "eca": (nn.Conv2d, ECA),
    "fca": (nn.Conv2d, FcaNet),
    "gated": (nn.Conv2d, AttentionGate),
    "deformable": (DeformableConv2d, nn.Identity),
    "cbam": (nn.Conv2d, CBAM),
    "triplet": (nn.Conv2d, TripletAttention),
}

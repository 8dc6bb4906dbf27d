"""The policy networks that `lanepush train` builds, by name, so that agents need no pickle."""

from typing import Any

from torch import nn

from moba_lanepush.agents.extractors import FrameCNN
from moba_lanepush.game.checks import require_known

_NETWORKS: dict[str, dict[str, Any]] = {
    "mlp": {"net_arch": [128, 128]},
    "wide-mlp": {"net_arch": [256, 256]},
    "cnn": {"net_arch": [128], "features_extractor_class": FrameCNN},
}


def policy_arguments(network: str) -> dict[str, Any]:
    """Return SB3's `policy_kwargs` for a network."""
    require_known("network", network, _NETWORKS)
    optimiser = {"eps": 1e-5, "fused": True}
    return {**_NETWORKS[network], "activation_fn": nn.ReLU, "optimizer_kwargs": optimiser}

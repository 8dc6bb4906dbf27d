"""The policy networks that `lanepush train` builds, by name, so that agents need no pickle.

After a change here, `python -m moba_lanepush.agents.networks` exports their actors again.
"""

from collections import OrderedDict
from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import Tensor, nn

from moba_lanepush.agents.extractors import CellCNN, CellCNN3x3, FrameCNN
from moba_lanepush.checks import require_known
from moba_lanepush.engine.vocabulary import ACTION_COUNT
from moba_lanepush.envs.common import frame_space
from moba_lanepush.models.export import graph_bytes
from moba_lanepush.policies.agent import NETWORK_GRAPHS
from moba_lanepush.storage import write_bytes

NETWORKS: dict[str, dict[str, Any]] = {
    "mlp": {"net_arch": [128, 128]},
    "wide-mlp": {"net_arch": [256, 256]},
    "cell-cnn": {"net_arch": [128], "features_extractor_class": CellCNN},
    "cell-cnn-3x3": {"net_arch": [128], "features_extractor_class": CellCNN3x3},
    "cnn": {"net_arch": [128], "features_extractor_class": FrameCNN},
}


def _reads_frames(network: str) -> bool:
    return "features_extractor_class" in NETWORKS[network]


def choose_network(asked: str | None, raw: bool, inherited: str | None) -> str:
    """Return the network that is asked for, else a parent's, else the observations' default."""
    network = asked or inherited or ("cell-cnn" if raw else "mlp")
    require_known("network", network, NETWORKS)
    if _reads_frames(network) and not raw:
        raise ValueError(f"the {network} network reads frames; choose encoder 'raw', or mlp")
    if inherited not in (None, network):
        raise ValueError(f"the agent to start from has the {inherited} network; choose that")
    return network


def policy_arguments(network: str) -> dict[str, Any]:
    """Return SB3's `policy_kwargs` for a network."""
    optimiser = {"eps": 1e-5, "fused": True}
    return {**NETWORKS[network], "activation_fn": nn.ReLU, "optimizer_kwargs": optimiser}


class _Actor(nn.Module):
    """From flat observations to logits, with weights that have the names of a policy's own."""

    def __init__(self, network: str) -> None:
        super().__init__()
        space, actions = frame_space(), spaces.Discrete(ACTION_COUNT)
        policy = ActorCriticPolicy(space, actions, lambda _: 0.0, **policy_arguments(network))
        self.shape = space.shape if _reads_frames(network) else (-1,)
        hidden = nn.Sequential(OrderedDict(policy_net=policy.mlp_extractor.policy_net))
        parts = {"pi_features_extractor": policy.pi_features_extractor, "mlp_extractor": hidden}
        self.layers = nn.Sequential(OrderedDict(parts, action_net=policy.action_net))
        self.names = list(self.layers.state_dict())

    def forward(self, rows: Tensor, weights: list[Tensor]) -> Tensor:
        named = dict(zip(self.names, weights, strict=True))
        seen = rows.unflatten(1, self.shape)  # type: ignore[no-untyped-call]
        logits: Tensor = torch.func.functional_call(self.layers, named, (seen,))
        return logits


def actor_graph(network: str) -> bytes:
    """Return a graph that takes its weights as inputs, so that it serves every such agent."""
    actor = _Actor(network)
    weights = [each.clone() for each in actor.layers.state_dict().values()]
    # An MLP reads observations of any size.
    width = {} if _reads_frames(network) else {1: "width"}
    axes = ({0: "batch", **width}, [width, *[{}] * (len(weights) - 1)])
    rows = torch.zeros(3, spaces.flatdim(frame_space()))
    return graph_bytes(actor, (rows, weights), ["logits"], axes, actor.names)


if __name__ == "__main__":
    for name in NETWORKS:
        write_bytes(NETWORK_GRAPHS / f"{name}.onnx", actor_graph(name))

"""The policy networks that `lanepush train` builds, by name, so that agents need no pickle.

After a change here, `python -m moba_lanepush.agents.networks` exports their actors again.
"""

import dataclasses
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import Tensor, nn

from moba_lanepush.agents.extractors import CellCNN, CellCNN3x3, FrameCNN
from moba_lanepush.checks import require_known, whole_number, yes_or_no
from moba_lanepush.engine.vocabulary import ACTION_COUNT, FRAME_SHAPE
from moba_lanepush.models.export import graph_bytes
from moba_lanepush.policies.agent import NETWORK_GRAPHS
from moba_lanepush.storage import write_bytes

MAX_STACK = 16
# The graphs serve any stack; an example of one frame would tie them to that.
_STACKED_SHAPE = (*FRAME_SHAPE[:-1], 2 * FRAME_SHAPE[-1])
NETWORKS: dict[str, dict[str, Any]] = {
    "mlp": {"net_arch": [128, 128]},
    "wide-mlp": {"net_arch": [256, 256]},
    "cell-cnn": {"net_arch": [128], "features_extractor_class": CellCNN},
    "cell-cnn-3x3": {"net_arch": [128], "features_extractor_class": CellCNN3x3},
    "cnn": {"net_arch": [128], "features_extractor_class": FrameCNN},
}


def _reads_frames(network: str) -> bool:
    return "features_extractor_class" in NETWORKS[network]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Design:
    """What an agent is made of, beside its encoder.

    Attributes:
        network: One of `NETWORKS`.
        masks: Whether it is sb3-contrib's `MaskablePPO`.
        stack: How many of its latest observations it sees.
        shared_trunk: Whether its actor and critic share their hidden layers.
    """

    network: str = "mlp"
    masks: bool = False
    stack: int = 1
    shared_trunk: bool = False

    def __post_init__(self) -> None:
        require_known("network", self.network, NETWORKS)
        vars(self)["stack"] = whole_number("stack", self.stack, 1, MAX_STACK)
        for name in ("masks", "shared_trunk"):
            vars(self)[name] = yes_or_no(name, getattr(self, name))

    def described(self) -> dict[str, Any]:
        """Return it as an agent records it: the first two always, the others if they are set."""
        usual = {"stack": 1, "shared_trunk": False}
        return {name: each for name, each in vars(self).items() if usual.get(name) != each}


def choose_design(raw: bool, parent: Mapping[str, Any] | None, **asked: Any) -> Design:
    """Return what is asked for, else a parent's own, else the observations' default."""
    usual = vars(Design(network="cell-cnn" if raw else "mlp"))
    own = {name: (parent or {}).get(name, default) for name, default in usual.items()}
    design = Design(**own | {name: each for name, each in asked.items() if each is not None})
    if _reads_frames(design.network) and not raw:
        raise ValueError(f"the {design.network} network reads frames; choose encoder 'raw', or mlp")
    for name in ("network", "stack", "shared_trunk"):
        if parent is not None and own[name] != getattr(design, name):
            raise ValueError(f"the agent to start from has the {name} {own[name]}; choose that")
    return design


def policy_arguments(network: str) -> dict[str, Any]:
    """Return SB3's `policy_kwargs` for a network."""
    optimiser = {"eps": 1e-5, "fused": True}
    return {**NETWORKS[network], "activation_fn": nn.ReLU, "optimizer_kwargs": optimiser}


class _Actor(nn.Module):
    """From flat observations to logits, with weights that have the names of a policy's own."""

    def __init__(self, network: str) -> None:
        super().__init__()
        space, actions = spaces.Box(0, 1, _STACKED_SHAPE), spaces.Discrete(ACTION_COUNT)
        policy = ActorCriticPolicy(space, actions, lambda _: 0.0, **policy_arguments(network))
        self.shape = (*FRAME_SHAPE[:-1], -1) if _reads_frames(network) else (-1,)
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
    axes = ({0: "batch", 1: "width"}, [{1: "inputs"}, *[{}] * (len(weights) - 1)])
    rows = torch.zeros(3, *_STACKED_SHAPE).flatten(1)
    return graph_bytes(actor, (rows, weights), ["logits"], axes, actor.names)


if __name__ == "__main__":
    for name in NETWORKS:
        write_bytes(NETWORK_GRAPHS / f"{name}.onnx", actor_graph(name))

"""SB3 policies for speed. A `model.zip` names them."""

from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import MlpExtractor
from stable_baselines3.common.type_aliases import PyTorchObs
from torch import Tensor

from moba_lanepush.models.machine import has_fast_bfloat16


def _draw(log_probs: Tensor) -> Tensor:
    """Draw a row of each column, quicker than `multinomial` does."""
    thresholds = log_probs[:-1].exp().cumsum(0)
    return (thresholds <= torch.rand_like(log_probs[0])).sum(0)


class QuickPolicy(ActorCriticPolicy):
    """Computes what the stock one does, with no distribution objects, in bfloat16 where fast."""

    def _log_probs_and_values(self, observations: PyTorchObs) -> tuple[Tensor, Tensor]:
        """The actions come first, (8, N): a softmax along so short a row is slow."""
        with torch.autocast("cpu", torch.bfloat16, enabled=has_fast_bfloat16(self.device)):
            actor, critic = self.mlp_extractor(self.extract_features(observations))
            values = self.value_net(critic)
            scores = self.action_net(actor)
        return scores.T.contiguous().float().log_softmax(0), values.float()

    def forward(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        log_probs, values = self._log_probs_and_values(obs)
        actions = log_probs.argmax(0) if deterministic else _draw(log_probs)
        return actions, values, log_probs.gather(0, actions[None])[0]

    def evaluate_actions(self, obs: PyTorchObs, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        log_probs, values = self._log_probs_and_values(obs)
        entropy = -(log_probs.exp() * log_probs).sum(0)
        return values, log_probs.gather(0, actions[None])[0], entropy


class _Trunk(MlpExtractor):
    """The actor's hidden layers, which the critic reads too."""

    def __init__(self, policy: Any) -> None:
        layers = {"pi": policy.net_arch, "vf": []}
        super().__init__(policy.features_dim, layers, policy.activation_fn, policy.device)
        self.latent_dim_vf = self.latent_dim_pi

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.forward_actor(features)
        return hidden, hidden

    def forward_critic(self, features: Tensor) -> Tensor:
        return self.forward_actor(features)


class SharedPolicy(QuickPolicy):
    """Its actor and critic share their hidden layers."""

    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = _Trunk(self)


class MaskableSharedPolicy(MaskableActorCriticPolicy):
    """`SharedPolicy` for `MaskablePPO`."""

    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = _Trunk(self)

"""An SB3 policy that computes what the stock one does, in less time."""

import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.type_aliases import PyTorchObs
from torch import Tensor

from moba_lanepush.models.machine import has_fast_bfloat16


class QuickPolicy(ActorCriticPolicy):
    """For discrete actions: no distribution objects, and hidden layers in bfloat16 where fast."""

    def _log_probs_and_values(self, observations: PyTorchObs) -> tuple[Tensor, Tensor]:
        """The actions come first, (8, N): a softmax along so short a row is slow."""
        with torch.autocast("cpu", torch.bfloat16, enabled=has_fast_bfloat16(self.device)):
            actor, critic = self.mlp_extractor(self.features_extractor(observations))
            values = self.value_net(critic)
            scores = self.action_net(actor)
        return scores.T.contiguous().float().log_softmax(0), values.float()

    def forward(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        log_probs, values = self._log_probs_and_values(obs)
        actions = log_probs.argmax(0) if deterministic else log_probs.T.exp().multinomial(1)[:, 0]
        return actions, values, log_probs.gather(0, actions[None])[0]

    def evaluate_actions(self, obs: PyTorchObs, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        log_probs, values = self._log_probs_and_values(obs)
        entropy = -(log_probs.exp() * log_probs).sum(0)
        return values, log_probs.gather(0, actions[None])[0], entropy

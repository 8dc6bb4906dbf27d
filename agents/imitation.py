"""A head start for PPO: copying the expert bot in games that the policy helps to play (DAgger)."""

from pathlib import Path

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import VecEnv
from tqdm import trange

from moba_lanepush.models.checkpoints import Checkpoints
from moba_lanepush.models.recipes import MUON

_BATCH = 1024
_EXPERT_SHARE = 0.5  # the policy's own actions lead it to the mistakes that it must learn to mend


def imitate_expert(
    policy: ActorCriticPolicy | MaskableActorCriticPolicy,
    env: VecEnv,
    steps: int,
    checkpoint: Path,
    progress: bool,
) -> None:
    """Train the policy's actor in place, and hand its features to the critic."""
    recipe, ticks = MUON, -(-_BATCH // env.num_envs)
    optimisers = recipe.optimisers(policy, recipe.learning_rate)
    updates, seen = -(-steps // (ticks * env.num_envs)), env.reset()
    with Checkpoints(checkpoint, policy, optimisers) as checkpoints:
        for update in trange(
            checkpoints.load() or 0, updates, desc="imitation", disable=not progress
        ):
            losses = []
            for _ in range(ticks):
                wanted = torch.from_numpy(np.array(env.env_method("bot_action", "expert")))
                choice = policy.get_distribution(torch.as_tensor(seen, device=policy.device))
                losses.append(-choice.log_prob(wanted.to(policy.device)).mean())
                obeys = torch.rand(len(wanted)) < _EXPERT_SHARE
                seen = env.step(torch.where(obeys, wanted, choice.sample().cpu()).numpy())[0]
            recipe.descend(policy, optimisers, torch.stack(losses).mean(), update, updates)
            if checkpoints.is_due() or update + 1 == updates:
                checkpoints.save(update + 1)
    if critic := policy.mlp_extractor.value_net:  # which a shared trunk lacks
        critic.load_state_dict(policy.mlp_extractor.policy_net.state_dict())
    torch.nn.init.zeros_(policy.value_net.weight)

"""A head start for PPO: copying the expert bot in games that the policy helps to play (DAgger)."""

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from tqdm import trange

from moba_lanepush.agents.sb3_env import SB3VecEnv
from moba_lanepush.models.recipes import RECIPES

_BATCH = 1024
_EXPERT_SHARE = 0.5  # the policy's own actions lead it to the mistakes that it must learn to mend


def imitate_expert(
    policy: ActorCriticPolicy | MaskableActorCriticPolicy,
    env: SB3VecEnv,
    steps: int,
    progress: bool,
) -> None:
    """Train the policy's actor in place, and hand its features to the critic."""
    recipe, ticks = RECIPES["control"], -(-_BATCH // env.num_envs)
    optimisers = recipe.optimisers(policy, recipe.learning_rate)
    updates, seen = -(-steps // (ticks * env.num_envs)), env.reset()
    for update in trange(updates, desc="imitation", disable=not progress):
        losses = []
        for _ in range(ticks):
            wanted = torch.from_numpy(env.game.batch.bot_actions("expert").ravel())
            choice = policy.get_distribution(torch.from_numpy(seen).to(policy.device))
            losses.append(-choice.log_prob(wanted.to(policy.device)).mean())
            obeys = torch.rand(len(wanted)) < _EXPERT_SHARE
            seen = env.step(torch.where(obeys, wanted, choice.sample().cpu()).numpy())[0]
        recipe.descend(policy, optimisers, torch.stack(losses).mean(), update, updates)
    layers = policy.mlp_extractor
    layers.value_net.load_state_dict(layers.policy_net.state_dict())
    torch.nn.init.zeros_(policy.value_net.weight)

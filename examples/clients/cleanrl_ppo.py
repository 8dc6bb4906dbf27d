"""PPO in CleanRL's one-file style, on Gymnasium's vector API: python cleanrl_ppo.py [UPDATES]"""

import sys

import gymnasium as gym
import torch
from torch import nn
from torch.distributions import Categorical

ENVS, TICKS, EPOCHS, BATCH, GAMMA, LAMBDA, CLIP = 256, 16, 4, 1024, 0.98, 0.6, 0.2

# With the default autoreset mode, the step after each ending would have to be left out.
envs = gym.make_vec("moba_lanepush:LanePushEmbedding-Duel-v0", ENVS, autoreset_mode="SameStep")
torch.manual_seed(0)
network = nn.Sequential(
    nn.Linear(48, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, 8 + 1)
)
optimiser = torch.optim.Adam(network.parameters(), 0.002)


def policy_and_value(observations):
    outputs = network(torch.as_tensor(observations))
    return Categorical(logits=outputs[:, :8]), outputs[:, 8]


seen, _ = envs.reset(seed=0)
for update in range(int(sys.argv[1]) if len(sys.argv) > 1 else 200):
    rollout, wins = [], []
    with torch.no_grad():
        for _ in range(TICKS):
            policy, value = policy_and_value(seen)
            action = policy.sample()
            following, reward, terminated, truncated, info = envs.step(action.numpy())
            ended = terminated | truncated
            reward = torch.tensor(reward, dtype=torch.float32)
            for slot in (truncated & ~terminated).nonzero()[0]:  # a time-out is no real ending
                reward[slot] += GAMMA * policy_and_value(info["final_obs"][slot][None])[1].item()
            if ended.any():
                wins += info["final_info"]["is_success"][ended].tolist()
            step = (torch.tensor(seen), action, policy.log_prob(action), value)
            rollout.append((*step, reward, torch.tensor(~ended)))
            seen = following
        observations, actions, log_probs, values, rewards, goes_on = map(
            torch.stack, zip(*rollout, strict=True)
        )
        next_values = torch.cat([values[1:], policy_and_value(seen)[1][None]])
        advantages = rewards + GAMMA * goes_on * next_values - values
        for tick in reversed(range(TICKS - 1)):
            advantages[tick] += GAMMA * LAMBDA * goes_on[tick] * advantages[tick + 1]

    data = (observations, actions, log_probs, advantages, advantages + values)
    for _ in range(EPOCHS):
        for rows in torch.randperm(ENVS * TICKS).split(BATCH):
            observation, action, log_prob, gain, target = (x.flatten(0, 1)[rows] for x in data)
            policy, value = policy_and_value(observation)
            gain = (gain - gain.mean()) / (gain.std() + 1e-8)
            ratio = (policy.log_prob(action) - log_prob).exp()
            objective = torch.min(ratio * gain, ratio.clamp(1 - CLIP, 1 + CLIP) * gain)
            loss = -objective + 0.5 * (value - target) ** 2 - 0.01 * policy.entropy()
            optimiser.zero_grad()
            loss.mean().backward()
            optimiser.step()
    if wins:
        print(f"Update {update + 1}: won {sum(wins)} of {len(wins)} games")

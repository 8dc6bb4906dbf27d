"""Train Stable-Baselines3's PPO on 48-number embeddings: python ppo_on_embeddings.py [STEPS]"""

import sys

from stable_baselines3 import PPO
from torch import nn

from moba_lanepush.agents import evaluate, make_sb3_env

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 600_000
model = PPO(
    "MlpPolicy",
    make_sb3_env(256),
    n_steps=16,
    batch_size=1024,
    n_epochs=4,
    learning_rate=0.003,
    gamma=0.98,
    gae_lambda=0.6,
    ent_coef=0.01,
    policy_kwargs={"net_arch": [128, 128], "activation_fn": nn.ReLU},
    device="cpu",
    seed=0,
)
model.learn(steps)
print(evaluate(model, episodes=200))

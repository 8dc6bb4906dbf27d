"""Stable-Baselines3's PPO on one embedded env, with nothing tuned."""

import gymnasium as gym
import torch
from stable_baselines3 import PPO

from moba_lanepush.agents import evaluate

if __name__ == "__main__":
    torch.set_num_threads(1)
    model = PPO("MlpPolicy", gym.make("LanePushEmbedding-v0"), seed=0)
    print("Before:", evaluate(model), flush=True)
    print("After:", evaluate(model.learn(300_000)))

"""Stable-Baselines3's PPO on one embedded env, with nothing tuned."""

import statistics

import gymnasium as gym
import torch
from stable_baselines3 import PPO

from moba_lanepush.agents import evaluate


def scores(model: PPO) -> str:
    result = evaluate(model)
    return f"{result.win_rate:.1%} | {statistics.mean(e.reward for e in result.episodes):.2f}"


if __name__ == "__main__":
    torch.set_num_threads(1)
    print("| seed | wins before | reward before | wins after | reward after |")
    print("|---|--:|--:|--:|--:|")
    for seed in range(3):
        model = PPO("MlpPolicy", gym.make("LanePushEmbedding-v0"), seed=seed, device="cpu")
        print(f"| {seed} | {scores(model)} | {scores(model.learn(300_000))} |", flush=True)

"""One SB3 policy for both sides of a match, by SuperSuit: python supersuit_sb3.py [STEPS]"""

import sys

import supersuit
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecMonitor

from moba_lanepush import parallel_env
from moba_lanepush.agents import evaluate

# black_death keeps avatars that die for good in the game; a match's respawn anyway.
env = supersuit.black_death_v3(parallel_env("match", encoder="plain-v1"))
env = supersuit.pettingzoo_env_to_vec_env_v1(env)
env = supersuit.concat_vec_envs_v1(env, 8, base_class="stable_baselines3")
# SuperSuit's envs cannot take PPO's seed=; unseeded, its copies play different games.
model = PPO("MlpPolicy", VecMonitor(env), n_steps=128, batch_size=512, device="cpu")
model.learn(int(sys.argv[1]) if len(sys.argv) > 1 else 300_000)

model.save("supersuit_ppo")
loaded = PPO.load("supersuit_ppo", device="cpu")
print(evaluate(loaded, "match", episodes=100, encoder="plain-v1", opponent="random"))

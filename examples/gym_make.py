"""Play a game through Gymnasium, then 1,024 at once."""

import gymnasium as gym

import moba_lanepush

env = gym.make("LanePush-v0")
frame, info = env.reset(seed=0)
over = False
while not over:
    action = env.unwrapped.bot_action("expert")  # your policy goes here
    frame, reward, terminated, truncated, info = env.step(action)
    over = terminated or truncated
print(frame.shape, moba_lanepush.Outcome(info["outcome"]).name)

envs = gym.make_vec("LanePush-v0", num_envs=1024)
frames, infos = envs.reset(seed=0)
frames, rewards, terminated, truncated, infos = envs.step(envs.action_space.sample())
print(frames.shape)

"""Watch a game in a window, then save a frame beside what the decoder makes of its embedding."""

import gymnasium as gym
import numpy as np
from matplotlib.image import imsave

from moba_lanepush import load_encoder, render_frame

BOARD = """
.  A1@9  C1*  .  Bu  .  .
.  S1@5  .    M  .   .  T2/900
"""

env = gym.make("LanePush-v0", board=BOARD, render_mode="human")
frame, _ = env.reset(seed=0)
over = False
while not over:
    _, _, terminated, truncated, _ = env.step(env.unwrapped.bot_action("expert"))
    over = terminated or truncated
env.close()

encoder = load_encoder()
decoded = encoder.decode(encoder.encode(frame), snap=True)
imsave("frame_and_decoding.png", np.hstack([render_frame(frame), render_frame(decoded)]))
print("Wrote frame_and_decoding.png")

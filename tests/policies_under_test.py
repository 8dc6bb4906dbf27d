"""One policy of each kind. Commands reach them as FILE.py:NAME."""

import numpy as np
import torch
from sb3_contrib import RecurrentPPO

from moba_lanepush.agents import make_sb3_env

bot, agent = "rush", "ppo-defender"


def function(frames):
    return np.rint(frames.sum((1, 2, 3), np.float64) * 100).astype(int) % 8


def _recurrent():
    """Untrained, but with weights so large that its memory decides what it does."""
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        settings = {"lstm_hidden_size": 8, "net_arch": []}
        model = RecurrentPPO("MlpLstmPolicy", make_sb3_env(2), policy_kwargs=settings, device="cpu")
        for weights in model.policy.parameters():
            torch.nn.init.normal_(weights, std=1.5)
    return model


recurrent = _recurrent()
pool = [(bot, 1), (agent, 1), (function, 1), (recurrent, 1)]

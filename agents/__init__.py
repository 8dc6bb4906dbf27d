"""Everything that touches Stable-Baselines3: envs for it, training, saved agents, evaluation."""

from moba_lanepush.agents.agent import Agent, load_agent
from moba_lanepush.agents.evaluation import Evaluation, evaluate
from moba_lanepush.agents.extractors import EncoderExtractor, FrameCNN
from moba_lanepush.agents.sb3_env import SB3VecEnv, make_sb3_env
from moba_lanepush.agents.training import train_agent

__all__ = [
    "Agent",
    "EncoderExtractor",
    "Evaluation",
    "FrameCNN",
    "SB3VecEnv",
    "evaluate",
    "load_agent",
    "make_sb3_env",
    "train_agent",
]

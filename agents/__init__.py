"""Everything that touches Stable-Baselines3: envs for it, training, saved agents, evaluation."""

from typing import TYPE_CHECKING

from moba_lanepush.lazy import lazy_names

if TYPE_CHECKING:
    from moba_lanepush.agents.default_extractor import EncoderExtractor
    from moba_lanepush.agents.evaluation import Evaluation, evaluate
    from moba_lanepush.agents.extractors import CellCNN, CellCNN3x3, FrameCNN
    from moba_lanepush.agents.recipes import train_recipe
    from moba_lanepush.agents.sb3_env import SB3VecEnv, make_sb3_env
    from moba_lanepush.agents.tournaments import Tournament, tournament
    from moba_lanepush.agents.training import train_agent
    from moba_lanepush.policies.agent import Agent, load_agent
    from moba_lanepush.policies.loading import as_policy
else:  # so that loading and evaluating an agent import no torch
    __getattr__, __dir__ = lazy_names(
        __name__,
        {
            "agents.evaluation": ("Evaluation", "evaluate"),
            "agents.extractors": ("CellCNN", "CellCNN3x3", "FrameCNN"),
            "agents.default_extractor": ("EncoderExtractor",),
            "agents.sb3_env": ("SB3VecEnv", "make_sb3_env"),
            "agents.recipes": ("train_recipe",),
            "agents.tournaments": ("Tournament", "tournament"),
            "agents.training": ("train_agent",),
            "policies.agent": ("Agent", "load_agent"),
            "policies.loading": ("as_policy",),
        },
    )

__all__ = [
    "Agent",
    "CellCNN",
    "CellCNN3x3",
    "EncoderExtractor",
    "Evaluation",
    "FrameCNN",
    "SB3VecEnv",
    "Tournament",
    "as_policy",
    "evaluate",
    "load_agent",
    "make_sb3_env",
    "tournament",
    "train_agent",
    "train_recipe",
]

"""PPO with the settings that `lanepush train` uses."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import PPO
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv, VecFrameStack

from moba_lanepush.agents.networks import Design, policy_arguments
from moba_lanepush.agents.policies import MaskableSharedPolicy, QuickPolicy, SharedPolicy
from moba_lanepush.checks import real_number, require_known, whole_number


@dataclasses.dataclass(frozen=True, kw_only=True)
class Tuning:
    """PPO's settings, under SB3's names. The learning rate falls linearly to zero."""

    num_envs: int = 256
    n_steps: int = 8
    batch_size: int = 1024
    n_epochs: int = 4
    learning_rate: float = 0.003
    gamma: float = 0.98
    gae_lambda: float = 0.6
    ent_coef: float = 0.01
    clip_range: float = 0.2

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            name, value = field.name, getattr(self, field.name)
            is_whole = field.type is int
            vars(self)[name] = (
                whole_number(name, value, 1, 2**16) if is_whole else real_number(name, value, 0, 1)
            )
        whole_number("batch_size", self.batch_size, 2)
        whole_number("num_envs times n_steps", self.num_envs * self.n_steps, 2, 2**22)


def tuned_for(raw: bool, network: str, changes: Mapping[str, Any] | None = None) -> Tuning:
    """Return the settings that `benchmarks/tuning.py` found, with the user's changes."""
    for name in changes or {}:
        require_known("PPO setting", name, (field.name for field in dataclasses.fields(Tuning)))
    found = Tuning(n_steps=32 if network == "cnn" else 16) if raw else Tuning()
    return dataclasses.replace(found, **(changes or {}))


def sb3_settings(tuning: Tuning) -> dict[str, Any]:
    """Return the arguments of SB3's `PPO`."""
    settings = dataclasses.asdict(tuning)
    settings["learning_rate"] = LinearSchedule(settings["learning_rate"], 0.0, 1.0)
    settings["batch_size"] = min(tuning.batch_size, settings.pop("num_envs") * tuning.n_steps)
    return settings


def build_ppo(
    env: VecEnv, tuning: Tuning, design: Design, device: Any = "cpu"
) -> PPO | MaskablePPO:
    """Return an untrained model."""
    settings = sb3_settings(tuning)
    settings |= {"policy_kwargs": policy_arguments(design.network), "device": device}
    env = VecFrameStack(env, design.stack) if design.stack > 1 else env
    if design.masks:
        policy = MaskableSharedPolicy if design.shared_trunk else MaskableActorCriticPolicy
        return MaskablePPO(policy, env, **settings)
    return PPO(SharedPolicy if design.shared_trunk else QuickPolicy, env, **settings)

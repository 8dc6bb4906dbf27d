"""A lane-push MOBA environment for Gymnasium, with trained Conv_A²E frame embeddings."""

import importlib
import os
import pkgutil
from typing import TYPE_CHECKING, Any

# In a checkout, `wrappers` and `agents` lie beside this folder and are mapped in by the install.
__path__ = pkgutil.extend_path(__path__, __name__)

import gymnasium

from moba_lanepush.game.vocabulary import TICK_LIMIT, Action, Channel, Kind, Outcome

if TYPE_CHECKING:
    from moba_lanepush.data.generate import generate_frames
    from moba_lanepush.data.shards import load_dataset
    from moba_lanepush.encoder import load_encoder
    from moba_lanepush.envs.parallel import parallel_env
    from moba_lanepush.game.rules import Rules
    from moba_lanepush.game.scenario import Group, Scenario
    from moba_lanepush.render.pictures import render_frame

# ONNX Runtime reports to its makers unless told this before anything imports it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# Imported on first use, so that nobody pays for pygame, PettingZoo or ONNX Runtime unasked.
_HOMES = {
    "generate_frames": "data.generate",
    "load_dataset": "data.shards",
    "load_encoder": "encoder",
    "parallel_env": "envs.parallel",
    "Rules": "game.rules",
    "Group": "game.scenario",
    "Scenario": "game.scenario",
    "render_frame": "render.pictures",
}
__all__ = [
    "Action",
    "Channel",
    "Group",
    "Kind",
    "Outcome",
    "Rules",
    "Scenario",
    "generate_frames",
    "load_dataset",
    "load_encoder",
    "parallel_env",
    "render_frame",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


gymnasium.register(
    "LanePush-v0",
    entry_point="moba_lanepush.envs.single:LanePushEnv",
    vector_entry_point="moba_lanepush.envs.vector:LanePushVectorEnv",
    max_episode_steps=TICK_LIMIT,
)
gymnasium.register(
    "LanePushEmbedding-v0",
    entry_point="moba_lanepush.wrappers.registered:make_embedded",
    vector_entry_point="moba_lanepush.wrappers.registered:make_embedded_vector",
    max_episode_steps=TICK_LIMIT,
)

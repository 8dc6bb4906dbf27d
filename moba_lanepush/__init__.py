"""A lane-push MOBA environment for Gymnasium, with trained Conv_A²E frame embeddings."""

import os
import pkgutil
from typing import TYPE_CHECKING

# In a checkout, `wrappers` and `agents` lie beside this folder and are mapped in by the install.
__path__ = pkgutil.extend_path(__path__, __name__)

from moba_lanepush.engine.vocabulary import TICK_LIMIT, Action, Channel, Event, Kind, Outcome
from moba_lanepush.ids import SUITE, register_ids
from moba_lanepush.lazy import lazy_names

if TYPE_CHECKING:
    from moba_lanepush.data.generate import generate_frames
    from moba_lanepush.data.shards import load_dataset
    from moba_lanepush.data.transitions import generate_transitions
    from moba_lanepush.encoder import load_encoder
    from moba_lanepush.envs.parallel import parallel_env
    from moba_lanepush.envs.vector import multi_agent_vec
    from moba_lanepush.render.pictures import render_frame
    from moba_lanepush.render.video import write_video
    from moba_lanepush.tasks.groups import Group, Spawner
    from moba_lanepush.tasks.rules import Rules
    from moba_lanepush.tasks.scenario import Scenario

# ONNX Runtime reports to its makers unless told this before anything imports it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = [
    "SUITE",
    "Action",
    "Channel",
    "Event",
    "Group",
    "Kind",
    "Outcome",
    "Rules",
    "Scenario",
    "Spawner",
    "generate_frames",
    "generate_transitions",
    "load_dataset",
    "load_encoder",
    "multi_agent_vec",
    "parallel_env",
    "render_frame",
    "write_video",
]

if not TYPE_CHECKING:  # so that nobody pays for pygame, PettingZoo or ONNX Runtime unasked
    __getattr__, __dir__ = lazy_names(
        __name__,
        {
            "data.generate": ("generate_frames",),
            "data.shards": ("load_dataset",),
            "data.transitions": ("generate_transitions",),
            "encoder": ("load_encoder",),
            "envs.parallel": ("parallel_env",),
            "envs.vector": ("multi_agent_vec",),
            "render.pictures": ("render_frame",),
            "render.video": ("write_video",),
            "tasks.rules": ("Rules",),
            "tasks.groups": ("Group", "Spawner"),
            "tasks.scenario": ("Scenario",),
        },
    )

register_ids(TICK_LIMIT)

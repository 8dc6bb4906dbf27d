"""The Gymnasium ids, and the scenarios of the benchmark."""

from typing import Any

import gymnasium

_SITUATIONS = ("duel", "teamfight", "gank", "escape", "hold", "farm", "camps", "forage")
SUITE = ("lane", "lane-hard", *_SITUATIONS)
# No shipped encoder was trained on their frames, or chosen by their results.
HELD_OUT = ("teamfight", "gank", "escape", "camps")
MATCHES = ("match", "match-team")
# Gymnasium adds a time limit to these. The others leave it to the scenario.
LIMITED_IDS = ("LanePush-v0", "LanePushEmbedding-v0", "LanePushEmbedding-v1")


def _raw(name: str, single: str, **spec: Any) -> None:
    vector = "moba_lanepush.envs.vector:LanePushVectorEnv"
    gymnasium.register(
        name, f"moba_lanepush.envs.single:{single}", vector_entry_point=vector, **spec
    )


def _embedded(name: str, single: str, vector: str = "make_embedded_vector_v1", **spec: Any) -> None:
    module = "moba_lanepush.wrappers.registered"
    gymnasium.register(name, f"{module}:{single}", vector_entry_point=f"{module}:{vector}", **spec)


def register_ids(tick_limit: int) -> None:
    """Register raw and embedded ids for the lanes, for each situation, and for users' own."""
    _raw("LanePush-v0", "LanePushEnv", max_episode_steps=tick_limit)
    _embedded(
        "LanePushEmbedding-v0",
        "make_embedded",
        "make_embedded_vector",
        max_episode_steps=tick_limit,
    )
    _embedded("LanePushEmbedding-v1", "make_embedded_v1", max_episode_steps=tick_limit)
    for name in ("custom", *_SITUATIONS, *MATCHES):
        suffix = f"-{name.title().replace('-', '')}-v0"
        kwargs = {} if name == "custom" else {"scenario": name}
        _raw(f"LanePush{suffix}", "SituationEnv", kwargs=kwargs)
        _embedded(f"LanePushEmbedding{suffix}", "make_embedded_situation", kwargs=kwargs)

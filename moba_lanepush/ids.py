"""The Gymnasium ids, and the scenarios of the benchmark."""

from typing import Any

import gymnasium

_SITUATIONS = ("duel", "teamfight", "gank", "escape", "hold", "farm", "camps", "forage")
SUITE = ("lane", "lane-hard", *_SITUATIONS)
# No shipped encoder was trained on their frames, or chosen by their results.
HELD_OUT = ("teamfight", "gank", "escape", "camps")
MATCHES = ("match", "match-team")
# Gymnasium adds a time limit to these. The others leave it to the scenario.
LIMITED_IDS = ("LanePush-v0", "LanePushEmbedding-v0")


def _register(suffix: str, single: str, embedded: str, **spec: Any) -> None:
    gymnasium.register(
        f"LanePush{suffix}-v0",
        f"moba_lanepush.envs.single:{single}",
        vector_entry_point="moba_lanepush.envs.vector:LanePushVectorEnv",
        **spec,
    )
    gymnasium.register(
        f"LanePushEmbedding{suffix}-v0",
        f"moba_lanepush.wrappers.registered:{embedded}",
        vector_entry_point="moba_lanepush.wrappers.registered:make_embedded_vector",
        **spec,
    )


def register_ids(tick_limit: int) -> None:
    """Register a raw and an embedded id for the lanes, for each situation, and for users' own."""
    _register("", "LanePushEnv", "make_embedded", max_episode_steps=tick_limit)
    _register("-Custom", "SituationEnv", "make_embedded_situation")
    for name in (*_SITUATIONS, *MATCHES):
        suffix = f"-{name.title().replace('-', '')}"
        _register(suffix, "SituationEnv", "make_embedded_situation", kwargs={"scenario": name})

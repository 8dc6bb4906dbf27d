"""Whole episodes of a policy as a Minari dataset."""

import contextlib
import dataclasses
import os
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from tqdm import tqdm

from moba_lanepush.data.episodes import Policy, describe_policy, play_episodes
from moba_lanepush.game.batch import GameBatch
from moba_lanepush.game.checks import missing_extra, whole_number
from moba_lanepush.game.layout import ScenarioLike, describe_scenario
from moba_lanepush.game.rules import RulesLike, as_rules
from moba_lanepush.game.seeds import training_seed
from moba_lanepush.game.teams import side_batch
from moba_lanepush.game.vocabulary import TICK_LIMIT, Outcome
from moba_lanepush.storage import PathLike, creating, require_unused

_ROOT_VARIABLE = "MINARI_DATASETS_PATH"
_GAMES_AT_ONCE = 256


@contextlib.contextmanager
def _minari_root(folder: PathLike) -> Iterator[None]:
    """Minari takes its folder only from the environment."""
    before = os.environ.get(_ROOT_VARIABLE)
    os.environ[_ROOT_VARIABLE] = str(folder)
    try:
        yield
    finally:
        del os.environ[_ROOT_VARIABLE]
        if before is not None:
            os.environ[_ROOT_VARIABLE] = before


def _episodes(policy: Policy, batch: GameBatch, seeds: range) -> Iterator[dict[str, Any]]:
    """Yield the fields of one Minari `EpisodeBuffer` a seed."""
    steps = defaultdict(list)
    for tick in play_episodes(policy, batch, seeds):
        for game, *step in zip(*tick, strict=True):
            steps[game].append(step)
    for game, seed in enumerate(seeds):
        before, actions, after, rewards, outcomes = map(np.array, zip(*steps[game], strict=True))
        yield {
            "seed": seed,
            "observations": np.concatenate([before[:1], after]),
            "actions": actions,
            "rewards": rewards,
            "terminations": outcomes != Outcome.UNDECIDED,
            "truncations": np.arange(1, len(actions) + 1) == TICK_LIMIT,
        }


def write_demonstrations(
    dataset_id: str,
    policy: Policy = "expert",
    episodes: int = 1_000,
    *,
    scenario: ScenarioLike = "lane",
    side: str = "attackers",
    rules: RulesLike = None,
    seed: int = 0,
    root: PathLike | None = None,
    progress: bool = False,
) -> Path:
    """Write a new dataset, with an id like `lanepush/expert-v0`, under Minari's root or `root`."""
    try:
        import minari
        from minari.data_collector import EpisodeBuffer
    except ImportError as error:
        raise missing_extra("minari") from error
    try:
        minari.dataset.minari_dataset.parse_dataset_id(dataset_id)
    except (TypeError, ValueError):
        raise ValueError(f"a Minari id looks like lanepush/expert-v0, not {dataset_id!r}") from None
    first = training_seed(seed, "demonstrations")
    seeds = range(first, first + whole_number("episodes", episodes, 1))
    game = {"scenario": describe_scenario(scenario), "rules": dataclasses.asdict(as_rules(rules))}
    env = gym.make("LanePush-v0", side=side, **game)
    root = Path(minari.storage.get_dataset_path() if root is None else root).resolve()
    require_unused(root / dataset_id)
    root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=root) as scratch, _minari_root(scratch):
        # Minari warns of each optional field left out, such as the author's address.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            name = describe_policy(policy)
            dataset = minari.create_dataset_from_buffers(dataset_id, [], env, algorithm_name=name)
        for start in tqdm(range(0, episodes, _GAMES_AT_ONCE), "batches", disable=not progress):
            part = seeds[start : start + _GAMES_AT_ONCE]
            played = _episodes(policy, side_batch(len(part), side=side, **game), part)
            dataset.update_dataset_from_buffer([EpisodeBuffer(**fields) for fields in played])
        with creating(root / dataset_id) as draft:
            Path(scratch, dataset_id).rename(draft)
    return root / dataset_id

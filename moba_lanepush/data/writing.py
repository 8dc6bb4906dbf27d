"""Writing a dataset of frames as compressed shards."""

import dataclasses
import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from moba_lanepush.data.episodes import Policy, describe_policy
from moba_lanepush.data.generate import ANNOTATIONS, new_frames, write_frames
from moba_lanepush.data.shards import MANIFEST, SHARD_FRAMES
from moba_lanepush.game.checks import whole_number, worker_count
from moba_lanepush.game.layout import ScenarioLike, describe_scenario
from moba_lanepush.game.rules import RulesLike, as_rules
from moba_lanepush.game.seeds import training_seed
from moba_lanepush.game.vocabulary import Floats
from moba_lanepush.storage import PathLike, checksum, job_folder, write_bytes, write_record

PAPER_FRAMES = 1_600_000
MAX_FRAMES = 1_000_000_000


def _compressed(frames: Floats) -> bytes:
    """Return an `.npz` file. NumPy's own writer has no fast level, and this is most of the work."""
    content = io.BytesIO()
    with (
        zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as archive,
        archive.open("frames.npy", "w") as member,
    ):
        np.save(member, np.ascontiguousarray(np.moveaxis(frames, -1, 1)))
    return content.getvalue()


def write_dataset(
    folder: PathLike,
    frames: int = PAPER_FRAMES,
    scenario: ScenarioLike | None = None,
    seed: int = 0,
    *,
    policy: Policy | None = None,
    noise: float = 0.0,
    side: str = "attackers",
    rules: RulesLike = None,
    workers: int | None = None,
    progress: bool = False,
) -> Path:
    """Write frames as `generate_frames` makes them to a new folder, and return it.

    `noise` is the chance that the policy acts at random instead.
    Each shard has its own seed stream, so the bytes do not depend on `workers`.
    """
    whole_number("frames", frames, 1, MAX_FRAMES)
    workers = worker_count(workers)
    scenario = scenario or ("scatter" if policy is None else "lane")
    settings = {
        "frames": frames,
        "scenario": describe_scenario(scenario),
        "seed": seed,
        "policy": policy and describe_policy(policy),
        "noise": noise,
        "side": side,
        "annotations": ANNOTATIONS if policy is None else 1,
        "rules": dataclasses.asdict(as_rules(rules)),
    }
    # One frame first, so that a bad setting is refused before anything is written.
    write_frames(new_frames(1), training_seed(seed, "trial"), scenario, policy, side, rules, noise)

    def write_shard(index: int) -> dict[str, Any]:
        shard = new_frames(min(SHARD_FRAMES, frames - index * SHARD_FRAMES))
        env_seed = training_seed(seed, "shard", index)
        maps = write_frames(shard, env_seed, scenario, policy, side, rules, noise)
        name, content = f"shard-{index:05}.npz", _compressed(shard)
        write_bytes(path / name, content)
        return {"file": name, "frames": len(shard), "maps": maps, "sha256": checksum(content)}

    count = -(-frames // SHARD_FRAMES)
    # A function may keep state, such as a random stream, so it sees the shards in order.
    threads = ThreadPoolExecutor(1 if callable(policy) else workers)
    with job_folder(folder, "dataset", settings) as path:
        if (path / MANIFEST).exists():
            raise FileExistsError(f"{path} already holds this dataset; choose another folder")
        try:
            written = threads.map(write_shard, range(count))
            shards = list(tqdm(written, "shards", count, disable=not progress))
        finally:
            threads.shutdown(cancel_futures=True)
        maps = sum(shard["maps"] for shard in shards)
        totals = {"settings": settings, "frames": frames, "maps": maps, "shards": shards}
        write_record(path / MANIFEST, "dataset", totals)
    return path

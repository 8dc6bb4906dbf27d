"""Writing a dataset of frames as compressed shards."""

import dataclasses
import io
import zipfile
import zlib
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


def _compressed(frames: Floats, maps: int) -> bytes:
    """Return an `.npz` file. NumPy's own writer has no fast level, and this is most of the work."""
    content = io.BytesIO()
    with (
        zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as archive,
        archive.open("frames.npy", "w") as member,
    ):
        archive.comment = b"%d" % maps  # for a resumed run's manifest
        np.save(member, np.ascontiguousarray(np.moveaxis(frames, -1, 1)))
    return content.getvalue()


def _maps_if_whole(shard: Path) -> int | None:
    """Return the number of maps in a shard that an earlier run left, unless it is damaged."""
    try:
        with zipfile.ZipFile(shard) as archive:
            archive.read("frames.npy")
            return int(archive.comment)
    except (OSError, KeyError, ValueError, zipfile.BadZipFile, zlib.error):
        return None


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
    """Write frames as `generate_frames` makes them to a new folder. The same call resumes it.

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
        shard = path / f"shard-{index:05}.npz"
        size = min(SHARD_FRAMES, frames - index * SHARD_FRAMES)
        if (maps := None if callable(policy) else _maps_if_whole(shard)) is None:
            drawn, env_seed = new_frames(size), training_seed(seed, "shard", index)
            maps = write_frames(drawn, env_seed, scenario, policy, side, rules, noise)
            write_bytes(shard, _compressed(drawn, maps))
        digest = checksum(shard.read_bytes())
        return {"file": shard.name, "frames": size, "maps": maps, "sha256": digest}

    count = -(-frames // SHARD_FRAMES)
    # A function may keep state, such as a random stream, so it plays every shard, in order.
    threads = ThreadPoolExecutor(1 if callable(policy) else workers)
    with job_folder(folder, "dataset", settings) as path:
        if (path / MANIFEST).exists():
            if callable(policy):  # its name does not tell it from another
                raise FileExistsError(f"{path} holds a finished dataset; choose another folder")
            return path
        try:
            written = threads.map(write_shard, range(count))
            shards = list(tqdm(written, "shards", count, disable=not progress))
        finally:
            threads.shutdown(cancel_futures=True)
        maps = sum(shard["maps"] for shard in shards)
        totals = {"settings": settings, "frames": frames, "maps": maps, "shards": shards}
        write_record(path / MANIFEST, "dataset", totals)
    return path

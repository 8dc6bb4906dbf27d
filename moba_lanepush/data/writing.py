"""Writing a dataset of frames as compressed shards."""

import dataclasses
import io
import zipfile
import zlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from tqdm import tqdm

from moba_lanepush.checks import whole_number, worker_count
from moba_lanepush.data.generate import ANNOTATIONS, new_frames, source_of_frames, write_frames
from moba_lanepush.data.shards import MANIFEST, SHARD_FRAMES
from moba_lanepush.engine.vocabulary import Floats
from moba_lanepush.policies.agent import AgentPolicy
from moba_lanepush.policies.interface import Policy
from moba_lanepush.policies.records import describe_task, policies_in
from moba_lanepush.storage import (
    PathLike,
    checksum,
    job_folder,
    read_checked,
    read_record,
    write_bytes,
    write_record,
)
from moba_lanepush.tasks.mixes import ScenarioLike
from moba_lanepush.tasks.seeds import training_seed
from moba_lanepush.tasks.task import USUAL, TaskSettings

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


def _is_whole(folder: Path, shard: Mapping[str, Any]) -> bool:
    try:
        read_checked(folder, shard["file"], shard["sha256"])
    except (FileNotFoundError, ValueError):
        return False
    return True


def _describe_player(policy: Policy | None) -> str | None:
    if isinstance(policy, AgentPolicy):
        return f"{policy.agent!r}{', greedy' * policy.greedy}"
    return None if policy is None else str(policy)


def write_dataset(
    folder: PathLike,
    frames: int = PAPER_FRAMES,
    scenario: ScenarioLike | None = None,
    seed: int = 0,
    *,
    policy: Any = None,
    noise: float = 0.0,
    side: str | None = None,
    workers: int | None = None,
    progress: bool = False,
    **settings: Unpack[TaskSettings],
) -> Path:
    """Write frames as `generate_frames` makes them to a new folder. The same call resumes it.

    `noise` is the chance that the policy acts at random instead.
    Each shard has its own seed stream, so the bytes do not depend on `workers`.
    """
    frames, workers = whole_number("frames", frames, 1, MAX_FRAMES), worker_count(workers)
    task, player = source_of_frames(policy, scenario, side, **settings)
    job = describe_task(dataclasses.replace(task, reward=USUAL.reward)) | {  # frames have none
        "frames": frames,
        "seed": whole_number("seed", seed, 0),
        "policy": _describe_player(player),
        "noise": noise,
        "annotations": ANNOTATIONS if player is None else 1,
    }
    # One frame first, so that a bad setting is refused before anything is written.
    write_frames(new_frames(1), training_seed(seed, "trial"), task, player, noise)
    # A function may keep state, and its name does not tell it from another: it plays every shard.
    repeats = all(each.is_storable for each in [*policies_in(task), *filter(None, [player])])

    def write_shard(index: int) -> dict[str, Any]:
        if listed and _is_whole(path, listed[index]):
            return dict(listed[index])
        shard = path / f"shard-{index:05}.npz"
        size = min(SHARD_FRAMES, frames - index * SHARD_FRAMES)
        if (maps := _maps_if_whole(shard) if repeats and not listed else None) is None:
            drawn, env_seed = new_frames(size), training_seed(seed, "shard", index)
            maps = write_frames(drawn, env_seed, task, player, noise)
            write_bytes(shard, _compressed(drawn, maps))
        digest = checksum(shard.read_bytes())
        return {"file": shard.name, "frames": size, "maps": maps, "sha256": digest}

    count, threads = -(-frames // SHARD_FRAMES), ThreadPoolExecutor(workers if repeats else 1)
    with job_folder(folder, "dataset", job) as path:
        manifest = path / MANIFEST
        listed = read_record(manifest, "dataset")["shards"] if manifest.exists() else []
        if listed and not repeats:
            raise FileExistsError(f"{path} holds a finished dataset; choose another folder")
        try:
            written = threads.map(write_shard, range(count))
            shards = list(tqdm(written, "shards", count, disable=not progress))
        finally:
            threads.shutdown(cancel_futures=True)
        if shards != listed:
            maps = sum(shard["maps"] for shard in shards)
            totals = {"settings": job, "frames": frames, "maps": maps, "shards": shards}
            write_record(manifest, "dataset", totals)
    return path

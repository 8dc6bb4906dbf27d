"""Pairs of another game's observations and our frames, checked before any training."""

import hashlib
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from moba_lanepush.data.feeds import Pools
from moba_lanepush.encoder import PIXELS
from moba_lanepush.engine.frames import as_frames
from moba_lanepush.engine.vocabulary import PIXEL_CELL_SIZE, Floats
from moba_lanepush.storage import PathLike
from moba_lanepush.tasks.seeds import training_seed

type Batch = tuple[NDArray[Any], Floats]
type PairsLike = PathLike | Iterable[tuple[ArrayLike, ArrayLike]]

MAX_BYTES = 4 << 30
_FEWEST_PAIRS, _MOST_HELD_OUT = 10, 4_000
_ARRAYS = ("observations", "frames")


class Pairs(NamedTuple):
    """Training data for `transfer_encoder`.

    Attributes:
        pools: Numbered, shuffled pools of keys.
        look_up: The observations and frames of some keys.
        held_out: Keys that no pool holds.
        description: What the encoder records of its data.
    """

    pools: Callable[[int], NDArray[Any]]
    look_up: Callable[[NDArray[Any]], Batch]
    held_out: NDArray[Any]
    description: dict[str, Any]


def _require_room(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"the pairs are held in memory, and may take at most {MAX_BYTES:,} bytes")


def _read_archive(path: Path) -> tuple[ArrayLike, ArrayLike]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            if not set(_ARRAYS) <= set(archive.files):
                raise ValueError(f"it needs the arrays {_ARRAYS}, and has {tuple(archive.files)}")
            assert archive.zip is not None
            _require_room(sum(member.file_size for member in archive.zip.infolist()))
            return archive[_ARRAYS[0]], archive[_ARRAYS[1]]
    except (ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path} cannot be read as an .npz of pairs: {error}") from error


def _checked(batch: Any, first: int) -> Batch:
    """Return a copy of a batch, whose first pair has this number: its source may reuse arrays."""
    if not isinstance(batch, tuple | list) or len(batch) != 2:
        raise ValueError("each batch must be (observations, frames); put a single batch in a list")
    given, frames = np.asarray(batch[0]), as_frames(batch[1]).copy()
    if given.dtype.kind not in "biuf":
        raise ValueError(f"observations must be numbers, not {given.dtype}")
    if frames.ndim != 4 or given.ndim < 2 or 0 in given.shape[1:]:
        raise ValueError(
            "a batch holds (N, ...) observations and (N, 7, 9, 5) frames, "
            f"not {given.shape} and {frames.shape}"
        )
    if len(given) != len(frames):
        raise ValueError(f"{len(given):,} observations cannot pair with {len(frames):,} frames")
    observations = given.astype(np.uint8 if given.dtype == np.uint8 else np.float32)
    for name, values in zip(("observation", "frame"), (observations, frames), strict=True):
        if values.dtype != np.uint8 and not (is_finite := np.isfinite(values)).all():
            number = first + is_finite.argmin() // values[0].size
            raise ValueError(f"{name} {number:,} holds a value that is not finite")
    if (is_outside := (frames < 0) | (frames > 1)).any():
        number = first + is_outside.argmax() // frames[0].size
        raise ValueError(f"frame {number:,} holds a value outside [0, 1]; scale each channel")
    return observations, frames


def _gather(batches: Iterable[Any]) -> Batch:
    checked: list[Batch] = []
    count = size = 0
    for batch in batches:
        observations, frames = _checked(batch, count)
        first = checked[0][0] if checked else observations
        if (observations.shape[1:], observations.dtype) != (first.shape[1:], first.dtype):
            raise ValueError(
                f"observation {count:,} is {observations.dtype} of shape {observations.shape[1:]}, "
                f"but the first is {first.dtype} of shape {first.shape[1:]}"
            )
        checked.append((observations, frames))
        count, size = count + len(frames), size + observations.nbytes + frames.nbytes
        _require_room(size)
    if count < _FEWEST_PAIRS:
        raise ValueError(f"transfer needs at least {_FEWEST_PAIRS} pairs, and got {count}")
    observations, frames = map(np.concatenate, zip(*checked, strict=True))
    return observations, frames


def _stored_pairs(observations: NDArray[Any], frames: Floats, batch_size: int, seed: int) -> Pairs:
    # The last pairs are held out together, because neighbours often come from one game.
    count = len(frames) - min(len(frames) // _FEWEST_PAIRS, _MOST_HELD_OUT)
    digest = hashlib.sha256(np.ascontiguousarray(observations).data)
    digest.update(np.ascontiguousarray(frames).data)

    def pool(epoch: int) -> NDArray[Any]:
        order = np.random.default_rng(training_seed(seed, "epoch", epoch)).permutation(count)
        return order[: count - count % batch_size or count]

    return Pairs(
        pool,
        lambda keys: (observations[keys], frames[keys]),
        np.arange(count, len(frames)),
        {"pairs": len(frames), "sha256": digest.hexdigest()},
    )


def _pixel_pairs(pools: Pools) -> Pairs:
    from moba_lanepush.render.atlas import TileAtlas

    atlas = TileAtlas(PIXEL_CELL_SIZE)
    return Pairs(
        lambda index: pools(index + 1),
        lambda frames: (atlas.draw(frames), frames),
        pools(0)[:_MOST_HELD_OUT],
        {"cell_size": PIXEL_CELL_SIZE},
    )


def load_pairs(pairs: PairsLike, batch_size: int, seed: int, frames: Pools) -> Pairs:
    """Read an `.npz` or an iterable of batches to its end; `"pixels"` is pictures of `frames`."""
    if isinstance(pairs, str) and pairs == PIXELS:
        return _pixel_pairs(frames)
    batches = [_read_archive(Path(pairs))] if isinstance(pairs, str | os.PathLike) else pairs
    return _stored_pairs(*_gather(batches), batch_size, seed)

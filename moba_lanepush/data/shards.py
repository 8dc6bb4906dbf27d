"""Reading a dataset of frames, a shard at a time."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from moba_lanepush.engine.vocabulary import FRAME_SHAPE, TORCH_FRAME_SHAPE, Floats
from moba_lanepush.storage import PathLike, read_checked, read_record

MANIFEST = "manifest.json"
SHARD_FRAMES = 8_000
# A frame is mostly void, so a shard that keeps only its non-zero values takes about 1 MB.
_CACHED_SHARDS = 256


class _SparseShard:
    """A shard's non-zero values, from which any frame is rebuilt without decompressing."""

    def __init__(self, frames: Floats) -> None:
        flat = frames.reshape(len(frames), -1)
        rows, places = np.divmod(np.flatnonzero(flat != 0), flat.shape[1])
        self._values, self._places = flat[rows, places], places.astype(np.int16)
        self._starts = np.searchsorted(rows, np.arange(len(frames) + 1))

    def write(self, index: int, frame: Floats) -> None:
        span = slice(self._starts[index], self._starts[index + 1])
        frame.put(self._places[span], self._values[span])


class FrameDataset:
    """The frames of a dataset folder, each (7, 9, 5), or (5, 7, 9) with `channels_first`.

    Index it, slice it, pass it to `encoder.encode`, or hand it to a torch `DataLoader`.
    """

    def __init__(self, folder: Path, shards: slice | Sequence[int], channels_first: bool) -> None:
        self.folder, self.channels_first = folder, channels_first
        self.manifest = read_record(folder / MANIFEST, "dataset")
        listed = self.manifest["shards"]
        try:
            self.shards = (
                listed[shards] if isinstance(shards, slice) else [listed[i] for i in shards]
            )
        except IndexError:
            raise ValueError(f"{folder} has shards 0 to {len(listed) - 1}, not {shards}") from None
        if not self.shards:
            raise ValueError(f"shards={shards} selects none of the {len(listed)} in {folder}")
        self._starts = np.cumsum([0] + [shard["frames"] for shard in self.shards])
        self.shape = (len(self), *(TORCH_FRAME_SHAPE if channels_first else FRAME_SHAPE))
        self._cache: dict[int, _SparseShard] = {}

    def __len__(self) -> int:
        return int(self._starts[-1])

    def read_shard(self, index: int) -> Floats:
        """Return one shard's frames as (N, 7, 9, 5), verified against the manifest."""
        shard = self.shards[index]
        content = read_checked(self.folder, shard["file"], shard["sha256"])
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            frames: Floats = archive["frames"]
        return np.moveaxis(frames, 1, -1)

    def iter_shards(self) -> Iterator[Floats]:
        """Yield each shard's frames as (N, 7, 9, 5)."""
        return map(self.read_shard, range(len(self.shards)))

    def _sparse(self, index: int) -> _SparseShard:
        if (shard := self._cache.pop(index, None)) is None:
            frames = self.read_shard(index)
            shard = _SparseShard(np.moveaxis(frames, -1, 1) if self.channels_first else frames)
        self._cache[index] = shard  # last in the dict is most recently used
        if len(self._cache) > _CACHED_SHARDS:
            del self._cache[next(iter(self._cache))]
        return shard

    def __getitem__(self, key: Any) -> Floats:
        indices = np.arange(*key.indices(len(self))) if isinstance(key, slice) else np.asarray(key)
        if isinstance(key, tuple) or indices.dtype.kind not in "iu":
            raise TypeError(f"index a dataset with an integer, a slice or integers, not {key!r}")
        if ((indices < -len(self)) | (indices >= len(self))).any():
            raise IndexError(f"the dataset has {len(self)} frames, so no frame {key}")
        flat = indices.reshape(-1) % len(self)
        shards = np.searchsorted(self._starts, flat, side="right") - 1
        offsets = flat - self._starts[shards]
        frames = np.zeros((len(flat), *self.shape[1:]), np.float32)
        for position in np.argsort(shards, kind="stable").tolist():
            self._sparse(int(shards[position])).write(offsets[position], frames[position])
        return frames.reshape(*indices.shape, *self.shape[1:])

    def __getitems__(self, indices: list[int]) -> list[Floats]:
        return list(self[indices])  # a DataLoader asks for a batch at once

    def __iter__(self) -> Iterator[Floats]:
        for frames in self.iter_shards():
            yield from np.moveaxis(frames, -1, 1) if self.channels_first else frames

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        frames = np.concatenate(list(self.iter_shards()), dtype=dtype)
        return np.moveaxis(frames, -1, 1) if self.channels_first else frames


def load_dataset(
    folder: PathLike, shards: slice | Sequence[int] = slice(None), channels_first: bool = False
) -> FrameDataset:
    """Open a folder from `lanepush dataset`. No map spans two shards, so split by `shards`."""
    return FrameDataset(Path(folder).resolve(), shards, channels_first)

"""Saved encoders, which run without torch, and functions that stand for one."""

import functools
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from moba_lanepush.engine.frames import as_frames, checked_frames, require_finite
from moba_lanepush.engine.vocabulary import FRAME_SHAPE, Floats
from moba_lanepush.graph import DENSE_CHUNK, Graph, encoder_graph
from moba_lanepush.storage import (
    BUILT_IN,
    PathLike,
    Record,
    built_in_name,
    checksum,
    inside,
    read_checked,
    read_record,
    write_bytes,
    write_record,
)

SHIPPED = Path(__file__).parent / "pretrained" / "encoders"
DEFAULT_ENCODER = "plain-v1"
# What `LanePushEmbedding-v0` and the first `model.zip` files mean by no encoder.
V0_ENCODER = f"{BUILT_IN}fca"
RAW, PIXELS = "raw", "pixels"
EMBEDDING_BOUND = 8.0
# The loss that leaves a transferred embedding far from its teacher's, in a space of its own.
DECODER_LOSS = "decoder"
SETTINGS, WEIGHTS, DECODER_GRAPH = "encoder.json", "weights.safetensors", "decoder.onnx"


class Encoder:
    """Anything that turns frames into `size` numbers.

    Attributes:
        size: The length of an embedding.
        feature_names: The facts that the first dimensions are tied to, if any.
        input_shapes: The shapes of the observations that it reads.
        source: What to pass as `encoder=` to get this one again.
    """

    bound = float(np.finfo(np.float32).max)
    feature_names: tuple[str, ...] = ()
    input_shapes: tuple[tuple[int, ...], ...] = (FRAME_SHAPE,)

    def __init__(self, function: Callable[[Floats], ArrayLike]) -> None:
        self.source: Any = function
        self._function = function
        probe = np.asarray(function(np.zeros((2, *FRAME_SHAPE), np.float32)))
        if probe.ndim != 2 or len(probe) != 2 or not probe.size:
            raise ValueError(
                f"an encoder maps (N, 7, 9, 5) to (N, d), but {function!r} mapped 2 frames "
                f"to shape {probe.shape}"
            )
        self.size: int = probe.shape[1]

    def _encode_batch(self, frames: Floats) -> Floats:
        return np.array(self._function(checked_frames(frames)), np.float32)

    def encode(self, frames: ArrayLike) -> Floats:
        """Embed one (7, 9, 5) frame, a batch of them, or a whole dataset."""
        if hasattr(frames, "iter_shards"):
            return np.concatenate([self.encode(shard) for shard in frames.iter_shards()])
        array = as_frames(frames)
        embeddings = self._encode_batch(array.reshape(-1, *FRAME_SHAPE))
        return embeddings.reshape(*array.shape[:-3], self.size)

    __call__ = encode

    def decode(self, embeddings: ArrayLike, snap: bool = False) -> Floats:
        """Rebuild frames from embeddings alone: their mean, or with `snap` the likeliest valid."""
        raise ValueError(f"the encoder {self.source!r} has no decoder")

    def space(self) -> spaces.Space[Any]:
        """Return a new space that holds this encoder's embeddings."""
        return spaces.Box(-self.bound, self.bound, (self.size,), np.float32)


def write_encoder_files(
    folder: Path, files: Mapping[str, bytes], settings: Mapping[str, Any]
) -> None:
    """Write an encoder into a folder. The settings come last, and mark it finished."""
    for name, content in files.items():
        write_bytes(folder / name, content)
    checksums = {name: checksum(content) for name, content in files.items()}
    write_record(folder / SETTINGS, "encoder", {**settings, "checksums": checksums})


class SavedEncoder(Encoder):
    """An encoder read from a folder.

    Attributes:
        folder: Where it was read from.
        settings: Its JSON record: objective, training data, measures.
        embedding_space: The hash that encoders with interchangeable embeddings share.
        digest: The hash of its weights.
        files: Its weights and graphs, verified, by their files' names.
    """

    def __init__(self, folder: Path, source: str, settings: Record) -> None:
        self.folder, self.source, self.settings = folder, source, settings
        self.size = self.settings["embedding_size"]
        self.bound = self.settings["embedding_bound"]
        self.feature_names = tuple(self.settings["feature_names"])
        self.embedding_space: str = self.settings["embedding_space"]
        self.digest: str = self.settings["checksums"][WEIGHTS]
        listed = self.settings["checksums"].items()
        self.files = Record(
            settings.path, {name: read_checked(folder, name, digest) for name, digest in listed}
        )
        self._encoder, decoder = encoder_graph(self.files, folder), self.files.get(DECODER_GRAPH)
        self._decoder = None if decoder is None else Graph(decoder, str(folder / DECODER_GRAPH))

    def __repr__(self) -> str:
        return f"load_encoder({self.source!r})"

    def write(self, folder: Path) -> None:
        """Write a copy into a folder."""
        folder.mkdir(parents=True, exist_ok=True)
        write_encoder_files(folder, self.files, self.settings)

    def _encode_batch(self, frames: Floats) -> Floats:
        checked = frames if self._encoder.reads_cells else checked_frames(frames)
        return self._encoder.run("embeddings", checked, (self.size,))

    def encode(self, frames: ArrayLike) -> Floats:
        """Embed one (7, 9, 5) frame, a batch of them, or a whole dataset."""
        # The calls on a batch's way would be a tenth of a single env's step.
        if type(frames) is np.ndarray and frames.shape == FRAME_SHAPE and self._encoder.reads_cells:
            return self._encoder.cell_runner.run_alone(np.asarray(frames, np.float32))
        return super().encode(frames)

    __call__ = encode

    def decode(self, embeddings: ArrayLike, snap: bool = False) -> Floats:
        """Rebuild frames from embeddings alone: their mean, or with `snap` the likeliest valid."""
        if self._decoder is None:
            return super().decode(embeddings, snap)
        array = np.asarray(embeddings, np.float32)
        if array.shape[-1:] != (self.size,):
            raise ValueError(
                f"expected embeddings of shape ({self.size},) or (N, {self.size}), "
                f"not {array.shape}"
            )
        require_finite("embeddings", array)
        batch = array.reshape(-1, self.size)
        frames = self._decoder.run("snapped" if snap else "mean", batch, FRAME_SHAPE)
        return frames.reshape(*array.shape[:-1], *FRAME_SHAPE)


class TransferredEncoder(SavedEncoder):
    """An encoder of other observations than frames, from `transfer_encoder`.

    One that reads `PixelView`'s pictures takes frames too, and draws them first.
    """

    def __init__(self, folder: Path, source: str, settings: Record) -> None:
        super().__init__(folder, source, settings)
        described = settings["observations"]
        self._shape, self._dtype = tuple(described["shape"]), np.dtype(described["dtype"])
        self._cell_size = described["cell_size"]
        if settings["training"]["loss"] == DECODER_LOSS:  # whatever an older record says
            self.embedding_space = self.digest
        self.input_shapes = (self._shape, FRAME_SHAPE) if self._cell_size else (self._shape,)

    @functools.cached_property
    def _atlas(self) -> Any:
        from moba_lanepush.render.atlas import TileAtlas

        return TileAtlas(self._cell_size)

    def _encode_batch(self, frames: Floats) -> Floats:
        parts = np.array_split(checked_frames(frames), -(-len(frames) // DENSE_CHUNK) or 1)
        return np.concatenate([self.encode(self._atlas.draw(part)) for part in parts])

    def encode(self, frames: ArrayLike) -> Floats:
        """Embed one observation, or a batch of them."""
        array, axes = np.asarray(frames), len(self._shape)
        if self._cell_size and array.shape[-3:] == FRAME_SHAPE:
            return super().encode(array)
        if array.shape[-axes:] != self._shape:
            raise ValueError(
                f"{self!r} reads observations of shape {self._shape}, not {array.shape}"
            )
        if self._dtype == np.uint8 and array.dtype != np.uint8:
            raise ValueError(f"{self!r} reads uint8 values from 0 to 255, not {array.dtype}")
        if array.dtype.kind == "f":
            require_finite("observations", array)
        batch = array.astype(self._dtype, copy=False).reshape(-1, *self._shape)
        embeddings = self._encoder.run("embeddings", batch, (self.size,))
        return embeddings.reshape(*array.shape[:-axes], self.size)

    __call__ = encode


type EncoderLike = PathLike | Encoder | Callable[[Floats], ArrayLike] | None


def shipped_encoders() -> list[str]:
    """Return the names of the encoders inside the package."""
    return sorted(path.parent.name for path in SHIPPED.glob(f"*/{SETTINGS}"))


def shipped_frame_encoders() -> list[str]:
    """Return the names of those that are a Conv_A²E."""
    return [name for name in shipped_encoders() if not name.startswith(PIXELS)]


def _open(folder: Path, source: str) -> SavedEncoder:
    settings = read_record(folder / SETTINGS, "encoder")
    kind = TransferredEncoder if "observations" in settings else SavedEncoder
    return kind(folder, source, settings)


def load_saved_encoder(encoder: PathLike | Encoder | None = None) -> SavedEncoder:
    """Return the encoder with this shipped name or in this folder; by default, the default."""
    if isinstance(encoder, SavedEncoder):
        return encoder
    encoder = f"{BUILT_IN}{DEFAULT_ENCODER}" if encoder is None else encoder
    if name := built_in_name(encoder, shipped_encoders(), SETTINGS, f"encoder/{SETTINGS}"):
        return _open(SHIPPED / name, name)
    if not isinstance(encoder, str | os.PathLike) or not Path(encoder).is_dir():
        raise ValueError(
            f"unknown encoder {encoder!r}; choose from {', '.join(shipped_encoders())}, "
            "or give the folder of a saved encoder"
        )
    folder = Path(encoder).resolve()
    if (folder / "encoder" / SETTINGS).is_file():  # an agent
        folder = inside(folder, "encoder")
    return _open(folder, str(folder))


def load_encoder(encoder: EncoderLike = None) -> Encoder:
    """Return a shipped or saved encoder, or wrap any function from (N, 7, 9, 5) to (N, d)."""
    if isinstance(encoder, Encoder):
        return encoder
    return Encoder(encoder) if callable(encoder) else load_saved_encoder(encoder)


def load_unless_raw(encoder: EncoderLike) -> Encoder | None:
    """Return `load_encoder(encoder)`, or `None` for `"raw"`, which means no encoder."""
    return None if built_in_name(encoder, [RAW], SETTINGS) else load_encoder(encoder)

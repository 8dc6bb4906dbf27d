"""Running an exported graph on ONNX Runtime."""

import functools
import os
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from moba_lanepush import sparse
from moba_lanepush.codebook import Codebook
from moba_lanepush.engine.vocabulary import Floats
from moba_lanepush.sparse import INPUTS, CellList, Counts

# Frames a run: few enough that a layer's activations stay in the cache.
DENSE_CHUNK = 64
# A lone frame seldom brings more new cells. One alone would be rounded otherwise than in a batch.
_FEW_CELLS = 4
_FATAL = 4
ENCODER_GRAPH = "encoder.onnx"
# A plain sparse encoder has these too, and its own graph then reads sums.
CELL_GRAPH, PLACES = "cells.onnx", "places.safetensors"


def _bound(session: Any, rows: int, **inputs: NDArray[Any]) -> tuple[Any, Floats]:
    """Bind small arrays and their result once: handing them over is a third of a run's time."""
    binding, (output,) = session.io_binding(), session.get_outputs()
    result = np.empty((rows, output.shape[1]), np.float32)
    for name, array in inputs.items():
        binding.bind_input(name, "cpu", 0, array.dtype.type, array.shape, array.ctypes.data)
    binding.bind_output(output.name, "cpu", 0, np.float32, result.shape, result.ctypes.data)
    return binding, result[0] if rows == 1 else result


class _CellRunner(threading.local):
    """Runs a graph that reads cells. Each thread gets arrays of its own."""

    def __init__(self, session: Any) -> None:
        self._session, self._cells = session, CellList()
        self._bindings: dict[Counts, tuple[Any, Floats]] = {}

    def run_alone(self, frame: Floats) -> Floats:
        if (counts := self._cells.fill(frame)) not in self._bindings:
            self._bindings[counts] = _bound(self._session, 1, **self._cells.inputs(counts))
        binding, result = self._bindings[counts]
        self._session.run_with_iobinding(binding)
        return result.copy()

    def run(self, frames: Floats) -> Floats:
        results: Floats = self._session.run(None, self._cells.inputs(self._cells.fill(frames)))[0]
        return results


class _SumRunner(threading.local):
    """Runs a graph that reads the sum of each frame's cells. Each thread gets its own codebook."""

    def __init__(self, session: Any, coder: Any, vectors: Floats) -> None:
        self._session, self._coder, self._book = session, coder, Codebook(vectors)
        self._alone, self._result = _bound(session, 1, input=self._book.sums[:1])
        self._few, self._codes = _bound(coder, _FEW_CELLS, input=self._book.cells[:_FEW_CELLS])

    def _add_up(self, frames: Floats) -> None:
        if (new := self._book.look_up(frames)) > _FEW_CELLS:
            self._book.learn(self._coder.run(None, {"input": self._book.cells[:new]})[0])
        elif new:
            self._coder.run_with_iobinding(self._few)
            self._book.learn(self._codes)

    def run_alone(self, frame: Floats) -> Floats:
        self._add_up(frame)
        self._session.run_with_iobinding(self._alone)
        return self._result.copy()

    def run(self, frames: Floats) -> Floats:
        self._add_up(frames)
        results: Floats = self._session.run(None, {"input": self._book.sums[: len(frames)]})[0]
        return results


class Graph:
    """An ONNX graph that runs on one thread, starts on first use, and pickles as its bytes."""

    def __init__(self, content: bytes, name: str = "the graph") -> None:
        self.content, self.name = content, name

    def __reduce__(self) -> tuple[Any, ...]:
        return Graph, (self.content, self.name)

    @functools.cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a thread pool would not survive a fork
        options.log_severity_level = _FATAL  # its errors are raised too
        # A graph may name files for its weights. Ours never do, so there is nowhere to look.
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", os.devnull
        )
        try:
            return onnxruntime.InferenceSession(
                self.content, options, ["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # ONNX Runtime's have no base class of their own
            raise ValueError(f"{self.name} is not a whole, valid graph: {error}") from error

    @functools.cached_property
    def _input_names(self) -> tuple[str, ...]:
        return tuple(each.name for each in self._session.get_inputs())

    @functools.cached_property
    def reads_cells(self) -> bool:
        """Whether it reads a list of frames' occupied cells. Making that checks their values."""
        return self._input_names == INPUTS

    @functools.cached_property
    def cell_runner(self) -> _CellRunner | _SumRunner:
        """What runs it, if it `reads_cells`."""
        return _CellRunner(self._session)

    def _run(self, output: str, batch: NDArray[Any], weights: Mapping[str, Floats]) -> Floats:
        if self.reads_cells:
            runner = self.cell_runner
            return runner.run(batch) if len(batch) > 1 else runner.run_alone(batch)[None]
        results: Floats = self._session.run([output], {"input": batch, **weights})[0]
        return results

    def run(
        self,
        output: str,
        batch: NDArray[Any],
        shape: tuple[int, ...],
        weights: Mapping[str, Floats] | None = None,
    ) -> Floats:
        """Return an output, of this shape for each of the batch. A graph may take its weights."""
        inputs = {name: weights[name] for name in self._input_names[1:]} if weights else {}
        size = sparse.CHUNK if self.reads_cells else DENSE_CHUNK
        if 0 < len(batch) <= size:
            return self._run(output, batch, inputs)
        results = np.empty((len(batch), *shape), np.float32)
        for start in range(0, len(batch), size):
            # A lone row would be rounded otherwise than it is in any larger batch.
            chunk = slice(min(start, len(batch) - 2), start + size)
            results[chunk] = self._run(output, batch[chunk], inputs)
        return results


class _SumGraph(Graph):
    """A plain sparse encoder: one graph codes the cells, and this one embeds their sum."""

    reads_cells = True

    def __init__(self, content: bytes, cells: bytes, places: bytes, folder: Path) -> None:
        super().__init__(content, str(folder / ENCODER_GRAPH))
        self._cells, self._places = Graph(cells, str(folder / CELL_GRAPH)), places
        self._folder = folder

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared_graph, (self.content, self._cells.content, self._places, self._folder)

    @functools.cached_property
    def cell_runner(self) -> _SumRunner:
        vectors = safetensors.numpy.load(self._places)["vectors"]
        return _SumRunner(self._session, self._cells._session, vectors)


@functools.lru_cache(4)
def _shared_graph(content: bytes, cells: bytes, places: bytes, folder: Path) -> Graph:
    """Every env loads its encoder, and one codebook serves them all."""
    return _SumGraph(content, cells, places, folder)


def encoder_graph(files: Mapping[str, bytes], folder: Path) -> Graph:
    """Return what embeds observations, of an encoder's files."""
    if CELL_GRAPH in files:
        return _shared_graph(files[ENCODER_GRAPH], files[CELL_GRAPH], files[PLACES], folder)
    return Graph(files[ENCODER_GRAPH], str(folder / ENCODER_GRAPH))

"""Running an exported graph on ONNX Runtime."""

import functools
import os
import threading
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moba_lanepush.engine.vocabulary import Floats
from moba_lanepush.sparse import GROUND_INPUTS, INPUTS, CellList, Counts

# Frames a run: few enough that a layer's activations stay in the cache.
CHUNK, _SPARSE_CHUNK = 64, 256
_FATAL = 4


class _CellRunner(threading.local):
    """Runs a graph that reads cells. Each thread gets arrays of its own."""

    def __init__(self, session: Any, ground_apart: bool) -> None:
        self._session, self._cells = session, CellList(_SPARSE_CHUNK, ground_apart)
        self._bindings: dict[Counts, tuple[Any, Floats]] = {}

    def _bind(self, counts: Counts) -> tuple[Any, Floats]:
        binding, inputs = self._session.io_binding(), self._cells.inputs(counts)
        (output,) = self._session.get_outputs()
        result = np.empty((1, output.shape[1]), np.float32)
        for name, array in inputs.items():
            binding.bind_input(name, "cpu", 0, array.dtype.type, array.shape, array.ctypes.data)
        binding.bind_output(output.name, "cpu", 0, np.float32, result.shape, result.ctypes.data)
        self._bindings[counts] = binding, result[0]
        return self._bindings[counts]

    def run_alone(self, frame: Floats) -> Floats:
        """Handing arrays over is a third of a lone frame's time, and it has few possible counts."""
        counts = self._cells.fill(frame)
        binding, result = self._bindings.get(counts) or self._bind(counts)
        self._session.run_with_iobinding(binding)
        return result.copy()

    def run(self, frames: Floats) -> Floats:
        if len(frames) == 1:
            return self.run_alone(frames[0])[None]
        results: Floats = self._session.run(None, self._cells.inputs(self._cells.fill(frames)))[0]
        return results


class Graph:
    """An ONNX graph that runs on one thread, starts on first use, and pickles as its bytes."""

    def __init__(self, content: bytes, name: str = "the graph") -> None:
        self.content, self.name = content, name

    def __reduce__(self) -> tuple[type["Graph"], tuple[bytes, str]]:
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
        return self._input_names in (INPUTS, INPUTS + GROUND_INPUTS)

    @functools.cached_property
    def cell_runner(self) -> _CellRunner:
        """What runs it, if it `reads_cells`."""
        return _CellRunner(self._session, ground_apart=self._input_names != INPUTS)

    def _run(self, output: str, batch: NDArray[Any], weights: Mapping[str, Floats]) -> Floats:
        if self.reads_cells:
            return self.cell_runner.run(batch)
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
        size = _SPARSE_CHUNK if self.reads_cells else CHUNK
        if 0 < len(batch) <= size:
            return self._run(output, batch, inputs)
        results = np.empty((len(batch), *shape), np.float32)
        for start in range(0, len(batch), size):
            # A lone row would be rounded otherwise than it is in any larger batch.
            chunk = slice(min(start, len(batch) - 2), start + size)
            results[chunk] = self._run(output, batch[chunk], inputs)
        return results

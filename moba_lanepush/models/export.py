"""Saving an encoder as a folder, with ONNX graphs exported from the torch model, and loading it."""

import contextlib
import copy
import dataclasses
import functools
import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from moba_lanepush.data.generate import generate_frames
from moba_lanepush.encoder import (
    DECODER_GRAPH,
    EMBEDDING_BOUND,
    WEIGHTS,
    Encoder,
    SavedEncoder,
    TransferredEncoder,
    load_saved_encoder,
    write_encoder_files,
)
from moba_lanepush.engine.vocabulary import FRAME_SHAPE
from moba_lanepush.graph import CELL_GRAPH, ENCODER_GRAPH, PLACES, encoder_graph
from moba_lanepush.models.attention import AttentionFactory
from moba_lanepush.models.conv_a2e import Architecture, ConvA2E
from moba_lanepush.models.objectives import OBJECTIVES, Objective, ObjectiveFactory, build_objective
from moba_lanepush.models.sparse_accordion import SparseEncoder, list_cells
from moba_lanepush.sparse import INPUTS
from moba_lanepush.storage import PathLike, checksum, creating

_OPSET = 19  # the first with DeformConv


class _FromFrames(nn.Module):
    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, input: Tensor) -> Tensor:
        embeddings: Tensor = self.encoder(input.movedim(-1, 1))
        return embeddings.flatten(1)


class _Method(nn.Module):
    """A module's method as a module, which the exporter needs."""

    def __init__(self, module: nn.Module, name: str) -> None:
        super().__init__()
        self.module, self.name = module, name

    def forward(self, inputs: list[Tensor]) -> Any:
        return getattr(self.module, self.name)(*inputs)


class _ToFrames(nn.Module):
    def __init__(self, model: ConvA2E) -> None:
        super().__init__()
        self.decoder, self.objective = model.decoder, model.objective

    def forward(self, input: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.decoder(input)
        return self.objective.mean(outputs), self.objective.snapped(outputs)


def weight_bytes(tensors: Mapping[str, Tensor]) -> bytes:
    """Return tensors as a safetensors file."""
    dense = torch.contiguous_format
    return safetensors.torch.save(
        {name: each.detach().cpu().clone(memory_format=dense) for name, each in tensors.items()}
    )


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns of its own internals, which users can do nothing about."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)


def graph_bytes(
    module: nn.Module,
    examples: tuple[Any, ...],
    outputs: list[str],
    dynamic_axes: tuple[Any, ...] = ({0: "batch"},),
    more_inputs: Sequence[str] = (),
) -> bytes:
    """Return a module as an ONNX graph."""
    import onnx_ir.passes.common
    import torchvision  # noqa: F401 (the exporter's first use fixes which operators it knows)

    with _quietly():
        program = torch.onnx.export(
            module.eval(),
            examples,
            input_names=["input", *more_inputs],
            output_names=outputs,
            dynamic_shapes=dynamic_axes,
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    # The metadata holds stack traces, with paths of the machine that exported the graph.
    onnx_ir.passes.common.ClearMetadataAndDocStringPass()(program.model)
    return bytes(program.model_proto.SerializeToString())


def _sparse_files(encoder: SparseEncoder, examples: Tensor) -> dict[str, bytes]:
    def graph(method: str, inputs: list[Tensor], axes: list[str], output: str) -> bytes:
        named = ([{0: axis} for axis in axes],)
        more = INPUTS[1 : len(inputs)]
        return graph_bytes(_Method(encoder, method), (inputs,), [output], named, more)

    cells, *_, sums = listed = list(list_cells(examples.movedim(-1, 1)))
    if not encoder.is_plain():
        return {
            ENCODER_GRAPH: graph("embed_cells", listed, [*["cells"] * 3, "batch"], "embeddings")
        }
    return {
        ENCODER_GRAPH: graph("embed_sums", [sums], ["batch"], "embeddings"),
        CELL_GRAPH: graph("code", [cells], ["cells"], "codes"),
        PLACES: weight_bytes({"vectors": encoder.places.weight}),
    }


def export_encoder(
    model: nn.Module, encoder: nn.Module, examples: Tensor
) -> tuple[dict[str, bytes], Tensor]:
    """Return a model's weights and its encoder's graphs as files, and the examples' embeddings."""
    with torch.no_grad():
        embeddings = encoder(examples)
    if isinstance(sparse := getattr(encoder, "encoder", None), SparseEncoder):
        files = _sparse_files(sparse, examples[:3])
    else:
        files = {ENCODER_GRAPH: graph_bytes(encoder, (examples[:3],), ["embeddings"])}
    graph = encoder_graph(files, Path())
    exported = graph.run("embeddings", examples.numpy(), embeddings.shape[1:])
    if not np.allclose(exported, embeddings.numpy(), rtol=1e-3, atol=1e-3):
        raise ValueError(
            "the exported graph and the module disagree; in evaluation mode a frame's embedding "
            "must be finite, and depend on neither its batch nor chance"
        )
    return {WEIGHTS: weight_bytes(model.state_dict()), **files}, embeddings


def computation_digest(module: nn.Module, example: Tensor) -> str:
    """Return a hash of the operations that a user's module trains with, which `repr` leaves out."""
    with _quietly():
        program = torch.export.export(copy.deepcopy(module).train(), (example,))
    constants = {name: each for name, each in program.constants.items() if torch.is_tensor(each)}
    return checksum(program.graph_module.code.encode() + weight_bytes(constants))


def describe_space(model: ConvA2E, space: str) -> dict[str, Any]:
    """Return the settings of an encoder for this model's decoder."""
    return {
        "embedding_size": model.architecture.size,
        "embedding_bound": EMBEDDING_BOUND,
        "embedding_space": space,
        "feature_names": model.objective.feature_names,
    }


def write_encoder(model: nn.Module, folder: Path, notes: Mapping[str, Any]) -> None:
    """Export a Conv_A²E, or another module that embeds frames, into a folder."""
    model = copy.deepcopy(model).cpu().eval()
    encoder = _FromFrames(model.encoder if isinstance(model, ConvA2E) else model)
    files, embeddings = export_encoder(model, encoder, torch.from_numpy(generate_frames(256)))
    if isinstance(model, ConvA2E):
        files[DECODER_GRAPH] = graph_bytes(_ToFrames(model), (embeddings[:3],), ["mean", "snapped"])
        digest = checksum(files[WEIGHTS])
        space = describe_space(model, model.known_spaces.get(digest, digest))
        settings = {"architecture": dataclasses.asdict(model.architecture), **space}
    else:
        settings = {
            "architecture": None,
            "embedding_size": embeddings.shape[1],
            "embedding_bound": Encoder.bound,
            "embedding_space": checksum(files[WEIGHTS] + files[ENCODER_GRAPH]),
            "feature_names": [],
        }
    write_encoder_files(folder, files, {**settings, **notes})


def save_encoder(model: nn.Module, folder: PathLike) -> SavedEncoder:
    """Save a Conv_A²E, or any module from (N, 5, 7, 9) to (N, d), to a new folder.

    The result runs without torch and without the module's class.
    """
    with creating(folder) as draft:
        draft.mkdir()
        write_encoder(model, draft, {})
    return load_saved_encoder(Path(folder))


def _saved_objective(name: str, feature_names: tuple[str, ...]) -> Objective:
    objective = OBJECTIVES.get(name, Objective)()
    objective.feature_names = feature_names
    return objective


def load_model(
    encoder: PathLike | Encoder | None = None,
    attention: AttentionFactory | None = None,
    objective: ObjectiveFactory | None = None,
) -> ConvA2E:
    """Return a shipped or saved Conv_A²E as trainable modules, in evaluation mode.

    One that was trained with your own attention block needs the same factory again. One that was
    trained under your own objective comes without its heads, unless you pass its class.
    """
    saved = load_saved_encoder(encoder)
    if isinstance(saved, TransferredEncoder):
        raise ValueError(
            f"{saved!r} is not a Conv_A²E; use {saved.settings['shares_space_with']!r}, "
            "whose embedding space it shares"
        )
    if saved.settings["architecture"] is None:
        raise ValueError(
            f"{saved.folder} holds your own module, not a Conv_A²E; build it and fill it with "
            f"safetensors.torch.load_model(module, '{saved.folder / WEIGHTS}')"
        )
    architecture = Architecture(**saved.settings["architecture"])
    weights = safetensors.torch.load(saved.files[WEIGHTS])
    if objective is None:
        weights = {
            name: each for name, each in weights.items() if not name.startswith("objective.")
        }
        objective = functools.partial(_saved_objective, architecture.objective, saved.feature_names)
    with torch.random.fork_rng([]):  # loading should not move the caller's random stream
        model = ConvA2E(architecture, attention, build_objective(objective))
    try:
        model.load_state_dict(weights)
    except RuntimeError as error:
        raise ValueError(
            f"the weights in {saved.folder} are of another attention block or objective; "
            "pass those that it was trained with"
        ) from error
    model.known_spaces[saved.digest] = saved.embedding_space
    probe = np.linspace(0, 1, 2 * np.prod(FRAME_SHAPE), dtype=np.float32).reshape(2, *FRAME_SHAPE)
    with torch.no_grad():
        embeddings = _FromFrames(model.eval().encoder)(torch.from_numpy(probe))
    if not np.allclose(saved.encode(probe), embeddings.numpy(), rtol=1e-2, atol=1e-2):
        raise ValueError(
            f"the model built from {saved.folder} differs from its saved graph: its attention "
            "block or its objective is not the one that it was saved with"
        )
    return model

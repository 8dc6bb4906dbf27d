"""The networks that `transfer_encoder` trains: from a game's observations to embeddings."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional

from moba_lanepush.encoder import EMBEDDING_BOUND
from moba_lanepush.engine.vocabulary import VIEW_COLUMNS, VIEW_ROWS
from moba_lanepush.models.accordion import FEATURES, AccordionEncoder, with_friend_or_foe
from moba_lanepush.models.sparse_accordion import SparseEncoder

_TILE_WIDTH, _DENSE_WIDTH = 64, 256


class _Standardise(nn.Module):
    """Centres and scales the last axis, as in a sample."""

    mean: Tensor
    gain: Tensor

    def __init__(self, sample: Tensor, *, alike: bool) -> None:
        super().__init__()
        variance, mean = torch.var_mean(sample.flatten(0, -2).float(), 0)
        variance = variance.mean() if alike else variance
        self.register_buffer("mean", mean)
        self.register_buffer("gain", torch.where(variance > 0, variance.rsqrt(), 1))

    def forward(self, values: Tensor) -> Tensor:
        return values.to(torch.float32, copy=True).sub_(self.mean).mul_(self.gain)


def _three_layers(standardise: _Standardise, width: int, outputs: int) -> nn.Sequential:
    hidden = (
        nn.Linear(len(standardise.mean), width),
        nn.ReLU(),
        nn.Linear(width, width),
        nn.ReLU(),
    )
    return nn.Sequential(standardise, *hidden, nn.Linear(width, outputs))


def _tiles(pictures: Tensor) -> Tensor:
    """Cut (N, H, W, C) pictures into 7×9 flat tiles, padded at the bottom and the right."""
    below, beside = -pictures.shape[1] % VIEW_ROWS, -pictures.shape[2] % VIEW_COLUMNS
    if below or beside:
        pictures = functional.pad(pictures, (0, 0, 0, beside, 0, below))
    lines = torch.unflatten(pictures.flatten(2), 2, (VIEW_COLUMNS, -1))
    return torch.unflatten(lines, 1, (VIEW_ROWS, -1)).transpose(2, 3).flatten(3)


class TileReader(nn.Module):
    """Reads each tile of a picture as a cell's features, for a copy of the teacher to embed."""

    def __init__(self, sample: Tensor, teacher: AccordionEncoder | SparseEncoder) -> None:
        super().__init__()
        standardise = _Standardise(_tiles(sample), alike=True)
        self.reader = _three_layers(standardise, _TILE_WIDTH, FEATURES - 1)
        self.accordion = copy.deepcopy(teacher).requires_grad_()

    def forward(self, pictures: Tensor) -> Tensor:
        features = self.reader(_tiles(pictures)).movedim(-1, 1)
        return self.accordion.embed(with_friend_or_foe(features))


class Bounded(nn.Module):
    """Gives any network float32 observations, and keeps its output in the embeddings' space."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, observations: Tensor) -> Tensor:
        embeddings: Tensor = self.network(observations.float())
        return embeddings.float().clamp(-EMBEDDING_BOUND, EMBEDDING_BOUND)


def default_student(sample: Tensor, teacher: AccordionEncoder | SparseEncoder) -> nn.Module:
    """Return a `TileReader` for (N, H, W, C) pictures, and for anything else three dense layers."""
    if sample.ndim == 4 and sample.shape[1] >= VIEW_ROWS and sample.shape[2] >= VIEW_COLUMNS:
        return TileReader(sample, teacher)
    standardise = _Standardise(sample.flatten(1), alike=False)
    dense = _three_layers(standardise, _DENSE_WIDTH, len(teacher.scales))
    return Bounded(nn.Sequential(nn.Flatten(), dense))

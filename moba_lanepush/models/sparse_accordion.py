"""The quick encoder: a 1×1 accordion on the occupied cells, and then their sum."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from moba_lanepush.encoder import EMBEDDING_BOUND
from moba_lanepush.engine.vocabulary import (
    CHANNEL_SCALES,
    KIND_COUNT,
    TEAM_COUNT,
    VIEW_COLUMNS,
    VIEW_ROWS,
    Channel,
)
from moba_lanepush.models.accordion import (
    CellFeatures,
    accordion_blocks,
    require_torch_frames,
)
from moba_lanepush.models.attention import VARIANTS, AttentionFactory
from moba_lanepush.sparse import CELLS, CENTRE, SUM_WIDTH

_BLOCKS = ((32, 1), (16, 1), (32, 1), (24, 1))
_HIDDEN_WIDTH = 128


def _spelled(cells: Tensor) -> Tensor:
    """Return `CellFeatures` of (M, 6) listed cells."""
    frames = torch.zeros(len(cells), len(Channel), VIEW_ROWS, VIEW_COLUMNS)
    frames[:, :, 0, 0], frames.flatten(2)[:, Channel.ALLIANCE, CENTRE] = cells[:, :-1], cells[:, -1]
    features: Tensor = CellFeatures()(frames)[:, :, 0, 0]
    return features.contiguous()


class _ListedFeatures(nn.Module):
    """`CellFeatures` as a table: a row for each kind and pair of teams, plus the amounts."""

    table: Tensor
    strides: Tensor
    amounts: Tensor

    def __init__(self) -> None:
        super().__init__()
        named = [len(Channel), Channel.ALLIANCE.value, Channel.OBJECT.value]
        counts = (TEAM_COUNT, TEAM_COUNT, KIND_COUNT)
        every = torch.zeros(TEAM_COUNT**2 * KIND_COUNT, len(Channel) + 1)
        every[:, named] = torch.cartesian_prod(*(torch.linspace(0, 1, count) for count in counts))
        strides, amounts = torch.zeros(len(Channel) + 1, 1), torch.eye(len(Channel) + 1)
        team = CHANNEL_SCALES[Channel.ALLIANCE] * KIND_COUNT
        strides[named, 0] = torch.tensor([TEAM_COUNT * team, team, KIND_COUNT - 1.0])
        amounts[named] = 0
        buffers = {"table": _spelled(every), "strides": strides, "amounts": _spelled(amounts)}
        for name, buffer in buffers.items():
            self.register_buffer(name, buffer, persistent=False)

    def forward(self, cells: Tensor, weight: Tensor) -> Tensor:
        """Return a linear map of the cells' features."""
        with torch.autocast(cells.device.type, enabled=False):
            rows = torch.addmm(cells.new_full((1,), 0.5), cells, self.strides).long().flatten()
            named = (self.table @ weight.T).index_select(0, rows)
            return torch.addmm(named, cells, self.amounts @ weight.T)


def _rounded(values: Tensor, channel: Channel) -> Tensor:
    return (values * CHANNEL_SCALES[channel] + 0.5).floor() / CHANNEL_SCALES[channel]


def list_cells(frames: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Return the `sparse.INPUTS` of (N, 5, 7, 9) frames."""
    rows = frames.flatten(2).transpose(1, 2)
    owners, places = torch.where(rows[..., Channel.OBJECT.value] > 0)
    kinds, amounts, teams = rows[owners, places].tensor_split([1, -1], 1)
    teams = torch.cat([teams, rows[:, CENTRE, -1:].index_select(0, owners)], 1)
    kinds, teams = _rounded(kinds, Channel.OBJECT), _rounded(teams, Channel.ALLIANCE)
    cells = torch.cat([kinds, amounts, teams], 1)
    return cells, places, owners, frames.new_zeros(frames.shape[0], SUM_WIDTH)


def _matrix(block: Any) -> Tensor:
    matrix: Tensor = block.convolution.weight.flatten(1)
    return matrix


def _is_plain(block: Any) -> bool:
    return type(block.convolution) is nn.Conv2d and isinstance(block.attention, nn.Identity)


def _on_maps(
    layer: Callable[[Tensor], Tensor], codes: Tensor, places: Tensor, owners: Tensor, zeros: Tensor
) -> Tensor:
    """Apply a layer that needs whole maps to listed cells."""
    numbers, count = owners * CELLS + places, zeros.shape[0]
    rows = codes.new_zeros(count * CELLS, codes.shape[1]).index_put((numbers,), codes)
    maps = rows.reshape(count, VIEW_ROWS, VIEW_COLUMNS, -1).movedim(-1, 1)
    return layer(maps).movedim(1, -1).flatten(0, 2).index_select(0, numbers)


class SparseEncoder(nn.Module):
    """Maps (N, 5, 7, 9) frames to embeddings, at a cost that grows with their objects.

    Each occupied cell's code is multiplied by a vector of its place. The sum of those gives the
    embedding through a linear layer, which superposes the objects, and a hidden one.
    """

    scales: Tensor

    def __init__(
        self, convolution: type[nn.Conv2d], attention: AttentionFactory, scales: Tensor
    ) -> None:
        super().__init__()
        self.register_buffer("scales", scales, persistent=False)
        self.features = _ListedFeatures()
        # Attention costs what a whole map does, so only the narrow blocks have it.
        self.blocks = accordion_blocks(_BLOCKS, VARIANTS["plain"], (convolution, attention))
        self.lift = nn.Linear(_BLOCKS[-1][0], SUM_WIDTH, bias=False)
        self.places = nn.Embedding(CELLS, SUM_WIDTH)
        self.superposition = nn.Linear(SUM_WIDTH, len(scales))
        self.summary = nn.Sequential(
            nn.Linear(SUM_WIDTH, _HIDDEN_WIDTH), nn.ReLU(), nn.Linear(_HIDDEN_WIDTH, len(scales))
        )
        nn.init.normal_(self.places.weight, std=0.5)

    def forward(self, frames: Tensor) -> Tensor:
        require_torch_frames(frames)
        return self.embed_cells(*list_cells(frames))

    def embed_cells(self, cells: Tensor, places: Tensor, owners: Tensor, zeros: Tensor) -> Tensor:
        """Return the embeddings of what `list_cells` gives."""
        placed = self.code(cells, places, owners, zeros) * self.places(places)
        return self.embed_sums(zeros.index_add(0, owners, placed))

    def is_plain(self) -> bool:
        """Is each cell's code independent of the other cells?"""
        return all(map(_is_plain, self.blocks))

    def code(self, cells: Tensor, *layout: Tensor) -> Tensor:
        """Return cells' codes. Only attention needs the `layout`: the rest of `list_cells`."""

        def reduce(block: Any, codes: Tensor, following: Tensor) -> Tensor:
            """Apply a reducing block and the linear layer after it; if it is plain, as one."""
            if _is_plain(block):
                return functional.linear(codes, following @ _matrix(block))
            if type(block.convolution) is not nn.Conv2d:
                return _on_maps(block, codes, *layout) @ following.T
            codes = codes @ _matrix(block).T
            return _on_maps(block.attend, codes, *layout) @ following.T

        first, second, third, fourth = self.blocks
        codes = self.features(cells, _matrix(first)).relu()
        codes = reduce(second, codes, _matrix(third)).relu()
        return reduce(fourth, codes, self.lift.weight)

    def embed(self, features: Tensor) -> Tensor:
        """Return the embeddings of whole maps of `CellFeatures`, in which void is all zeros."""
        codes = self.blocks(features).movedim(1, -1).flatten(1, 2)
        return self.embed_sums((self.lift(codes) * self.places.weight).sum(1))

    def embed_sums(self, sums: Tensor) -> Tensor:
        """Return the embeddings of frames whose placed codes have been added up."""
        # With the scales in the weights, the graph needs a product for each layer and no more.
        scales, hidden, last = self.scales, self.summary[:-1](sums), self.summary[-1]
        assert isinstance(last, nn.Linear)
        bias = (self.superposition.bias + last.bias) * scales
        linear = functional.linear(sums, self.superposition.weight * scales[:, None], bias)
        embeddings = torch.addmm(linear, hidden, last.weight.T * scales).float()
        return embeddings.clamp(-EMBEDDING_BOUND, EMBEDDING_BOUND)

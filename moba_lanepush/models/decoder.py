"""The decoder, which reads nothing but the embedding and refines its answer in steps."""

from typing import Any

import torch
from torch import Tensor, nn

from moba_lanepush.engine.vocabulary import VIEW_COLUMNS, VIEW_ROWS
from moba_lanepush.sparse import CELLS

# Of the code, of a cell, and of the hidden layer that revises a cell.
NARROW, WIDE = (64, 8, 32), (80, 12, 48)


def _two_layers(inputs: int, hidden: int, outputs: int, bias: bool = True) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs, bias))


def _times(layer: Any, columns: Tensor) -> Tensor:
    product: Tensor = layer.weight @ columns
    # A float32 bias would have a bfloat16 product copied to float32 and back.
    return product if layer.bias is None else product.add_(layer.bias[:, None].to(product.dtype))


def _on_columns(layers: nn.Module, columns: Tensor) -> Tensor:
    """Apply `_two_layers` to each column."""
    first, _, second = layers.children()
    return _times(second, _times(first, columns).relu_())


def _cells_last(rows: Tensor) -> Tensor:
    """Reorder rows from cell by cell to feature by feature."""
    return rows.reshape(CELLS, len(rows) // CELLS, -1).transpose(0, 1).flatten(0, 1)


class RefiningDecoder(nn.Module):
    """Maps embeddings to `outputs` numbers for each cell: (N, 7, 9, outputs).

    An embedding is mostly a sum over the few objects of a frame. Each step spreads what is
    still unexplained over the cells, lets 1×1 layers revise every cell, and subtracts what the
    cells now explain.
    """

    scales: Tensor

    def __init__(
        self, scales: Tensor, outputs: int, steps: int, widths: tuple[int, int, int]
    ) -> None:
        super().__init__()
        code, cell, hidden = widths
        self._cell_width = cell
        self.register_buffer("scales", scales, persistent=False)
        self.lift = nn.Linear(len(scales), code)
        self.unbend = _two_layers(len(scales), 2 * code, code)
        self.spread = nn.Linear(code, CELLS * cell)
        self.gather = nn.Linear(CELLS * cell, code, bias=False)
        self.revisions = nn.ModuleList(
            _two_layers(cell, hidden, cell, bias=False) for _ in range(steps)
        )
        self.momenta = nn.Parameter(torch.zeros(steps - 1))
        self.read_out = _two_layers(cell, hidden, outputs)

    def forward(self, embeddings: Tensor) -> Tensor:
        # Frames run along the last axis here: products with rows of only 8 values are slow.
        levelled = embeddings / self.scales
        unexplained = code = (self.lift(levelled) + self.unbend(levelled)).T
        spread, shift = _cells_last(self.spread.weight), _cells_last(self.spread.bias[:, None])
        gather = _cells_last(self.gather.weight.T).T

        def spread_out(values: Tensor) -> Tensor:
            return torch.addmm(shift, spread, values).reshape(self._cell_width, -1)

        opening, *revisions = self.revisions
        cells = _on_columns(opening, spread_out(unexplained))
        for revise, momentum in zip(revisions, self.momenta.unbind(), strict=True):
            explained = gather @ cells.reshape(self._cell_width * CELLS, -1)
            unexplained = code - explained + momentum * unexplained
            cells = cells + _on_columns(revise, cells + spread_out(unexplained))
        outputs = _on_columns(self.read_out, cells).float()
        return outputs.reshape(len(outputs), VIEW_ROWS, VIEW_COLUMNS, -1).permute(3, 1, 2, 0)

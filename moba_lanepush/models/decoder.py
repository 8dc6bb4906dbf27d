"""The decoder, which reads nothing but the embedding and refines its answer in steps."""

import torch
from torch import Tensor, nn

from moba_lanepush.game.vocabulary import VIEW_COLUMNS, VIEW_ROWS

CELLS = VIEW_ROWS * VIEW_COLUMNS
_CODE_WIDTH, _CELL_WIDTH, _HIDDEN_WIDTH = 64, 8, 32


def _two_layers(inputs: int, hidden: int, outputs: int, bias: bool = True) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs, bias))


class RefiningDecoder(nn.Module):
    """Maps embeddings to `outputs` numbers for each cell: (N, 7, 9, outputs).

    An embedding is mostly a sum over the few objects of a frame. Each step spreads what is
    still unexplained over the cells, lets 1×1 layers revise every cell, and subtracts what the
    cells now explain.
    """

    scales: Tensor

    def __init__(self, scales: Tensor, outputs: int, steps: int) -> None:
        super().__init__()
        self.register_buffer("scales", scales, persistent=False)
        self.lift = nn.Linear(len(scales), _CODE_WIDTH)
        self.unbend = _two_layers(len(scales), 2 * _CODE_WIDTH, _CODE_WIDTH)
        self.spread = nn.Linear(_CODE_WIDTH, CELLS * _CELL_WIDTH)
        self.gather = nn.Linear(CELLS * _CELL_WIDTH, _CODE_WIDTH, bias=False)
        self.revisions = nn.ModuleList(
            _two_layers(_CELL_WIDTH, _HIDDEN_WIDTH, _CELL_WIDTH, bias=False) for _ in range(steps)
        )
        self.momenta = nn.Parameter(torch.zeros(steps - 1))
        self.read_out = _two_layers(_CELL_WIDTH, _HIDDEN_WIDTH, outputs)

    def _spread(self, unexplained: Tensor) -> Tensor:
        spread: Tensor = self.spread(unexplained).reshape(-1, _CELL_WIDTH)
        return spread

    def forward(self, embeddings: Tensor) -> Tensor:
        levelled = embeddings / self.scales
        unexplained = code = self.lift(levelled) + self.unbend(levelled)
        opening, *revisions = self.revisions
        cells = opening(self._spread(unexplained))
        for revise, momentum in zip(revisions, self.momenta.unbind(), strict=True):
            explained = self.gather(cells.reshape(-1, CELLS * _CELL_WIDTH))
            unexplained = code - explained + momentum * unexplained
            cells = cells + revise(cells + self._spread(unexplained))
        outputs: Tensor = self.read_out(cells).float()
        return outputs.reshape(-1, VIEW_ROWS, VIEW_COLUMNS, outputs.shape[1])

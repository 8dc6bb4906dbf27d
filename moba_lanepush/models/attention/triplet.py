"""Triplet attention."""

from torch import Tensor, nn

from moba_lanepush.models.attention.gates import SpatialGate


class TripletAttention(nn.Module):
    """Averages three spatial gates, which pool over channels, rows and columns in turn.

    Misra et al., "Rotate to Attend", WACV 2021. No departure.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.over_channels, self.over_rows, self.over_columns = map(SpatialGate, (1, 2, 3))

    def forward(self, x: Tensor) -> Tensor:
        gates = self.over_channels.gate(x) + self.over_rows.gate(x) + self.over_columns.gate(x)
        return x * (gates / 3)

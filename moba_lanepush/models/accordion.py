"""The paper's encoder: convolutions that expand and reduce twice, then a projection."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from moba_lanepush.encoder import EMBEDDING_BOUND
from moba_lanepush.engine.vocabulary import (
    CENTRE_COLUMN,
    CENTRE_ROW,
    KIND_COUNT,
    TORCH_FRAME_SHAPE,
    VIEW_COLUMNS,
    VIEW_ROWS,
    Channel,
)
from moba_lanepush.models.attention import AttentionFactory, Variant

FEATURES = KIND_COUNT + len(Channel)  # each kind but void, the channels, and friend or foe
_BLOCKS = ((32, 1), (16, 1), (16, 3), (12, 1))
_FACT_WIDTH = 160


def require_torch_frames(frames: Tensor) -> None:
    """Refuse any layout but the one that torch modules use."""
    if frames.ndim != 4 or frames.shape[1:] != TORCH_FRAME_SHAPE:
        raise ValueError(
            f"torch modules take frames of shape (N, 5, 7, 9), not {tuple(frames.shape)}; "
            "environments and `encode` use (N, 7, 9, 5), which frames.movedim(-1, 1) converts"
        )


def with_friend_or_foe(features: Tensor) -> Tensor:
    """Add a last feature to those that end with the team: whether that is the centre's."""
    team = features[:, -1:]
    own_team = team[:, :, CENTRE_ROW : CENTRE_ROW + 1, CENTRE_COLUMN : CENTRE_COLUMN + 1]
    return torch.cat([features, team * own_team], 1).contiguous(memory_format=torch.channels_last)


class CellFeatures(nn.Module):
    """Spells out each cell, with no weights: a kind's code is a name, not a quantity."""

    codes: Tensor

    def __init__(self) -> None:
        super().__init__()
        codes = torch.arange(1.0, KIND_COUNT).reshape(-1, 1, 1)
        self.register_buffer("codes", codes, persistent=False)

    def forward(self, frames: Tensor) -> Tensor:
        code, amounts, alliance = torch.split(frames, [1, len(Channel) - 2, 1], 1)
        kinds = torch.relu(1 - (code * (KIND_COUNT - 1) - self.codes).abs())
        team = alliance * (5 - 6 * alliance)  # 0 for neutral, 1 for team 1, -1 for team 2
        return with_friend_or_foe(torch.cat([kinds, code, amounts, team], 1))


class Block(nn.Module):
    """A convolution, ReLU if it expands, and attention."""

    def __init__(
        self, convolution: nn.Conv2d, attention: AttentionFactory, *, expands: bool
    ) -> None:
        super().__init__()
        self.convolution = convolution
        self.activation = nn.ReLU() if expands else nn.Identity()
        self.attention = attention(convolution.out_channels)
        # Starting near a 1×1 convolution keeps each cell's code apart from its neighbours'.
        with torch.no_grad():
            middle = convolution.kernel_size[0] // 2
            nn.init.kaiming_normal_(convolution.weight).mul_(0.1)
            nn.init.kaiming_normal_(convolution.weight[:, :, middle, middle])

    def forward(self, x: Tensor) -> Tensor:
        return self.attend(self.activation(self.convolution(x)))

    def attend(self, features: Tensor) -> Tensor:
        """Apply the attention alone."""
        attended: Tensor = self.attention(features)
        if attended.shape != features.shape:
            raise ValueError(
                f"an attention block must keep its input's shape {tuple(features.shape)}, "
                f"but returned {tuple(attended.shape)}"
            )
        return attended


def accordion_blocks(
    sizes: Sequence[tuple[int, int]], expanding: Variant, reducing: Variant
) -> nn.Sequential:
    """Expand, reduce, expand and reduce `CellFeatures`, given each block's width and kernel."""
    blocks, width = nn.Sequential(), FEATURES
    for index, (out, size) in enumerate(sizes):
        convolution, attention = reducing if index % 2 else expanding
        layer = convolution(width, out, size, padding=size // 2, bias=False)
        blocks.append(Block(layer, attention, expands=index % 2 == 0))
        width = out
    return blocks


class AccordionEncoder(nn.Module):
    """Maps (N, 5, 7, 9) frames to flat embeddings of a (rows, columns, channels) shape."""

    scales: Tensor

    def __init__(
        self,
        convolution: type[nn.Conv2d],
        attention: AttentionFactory,
        shape: tuple[int, int, int],
        scales: Tensor,
    ) -> None:
        super().__init__()
        self.rows, self.columns, self.channels = shape
        self.register_buffer("scales", scales, persistent=False)
        self.features = CellFeatures()
        self.blocks = accordion_blocks(_BLOCKS, *[(convolution, attention)] * 2)
        # A convolution as large as the map allows, written as a matrix product for speed. Its
        # linear part superposes the cells; its hidden part finds facts such as the nearest enemy.
        self.window = (VIEW_ROWS - self.rows + 1, VIEW_COLUMNS - self.columns + 1)
        inputs = self.window[0] * self.window[1] * _BLOCKS[-1][0]
        self.superposition = nn.Linear(inputs, self.channels)
        self.summary = nn.Sequential(
            nn.Linear(inputs, _FACT_WIDTH), nn.ReLU(), nn.Linear(_FACT_WIDTH, self.channels)
        )

    def forward(self, frames: Tensor) -> Tensor:
        require_torch_frames(frames)
        return self.embed(self.features(frames))

    def embed(self, features: Tensor) -> Tensor:
        """Return the embeddings of what `CellFeatures` gives."""
        cells = self.blocks(features).movedim(1, -1)
        windows = [
            cells[:, row : row + self.window[0], column : column + self.window[1]].flatten(1)
            for row in range(self.rows)
            for column in range(self.columns)
        ]
        parts = [self.superposition(each).float() + self.summary(each) for each in windows]
        return (torch.cat(parts, 1) * self.scales).clamp(-EMBEDDING_BOUND, EMBEDDING_BOUND)

"""Feature extractors for SB3 policies that observe frames."""

from collections.abc import Callable
from pathlib import Path
from typing import Self

from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from moba_lanepush.encoder import SHIPPED, V0_ENCODER, Encoder, SavedEncoder, load_saved_encoder
from moba_lanepush.engine.vocabulary import VIEW_COLUMNS, VIEW_ROWS, Channel
from moba_lanepush.models.accordion import FEATURES, CellFeatures
from moba_lanepush.models.attention import AttentionFactory
from moba_lanepush.models.export import load_model
from moba_lanepush.storage import PathLike
from moba_lanepush.wrappers.conversion import require_shape

_VIEW = (VIEW_ROWS, VIEW_COLUMNS)


def _stack_size(extractor: object, space: spaces.Box) -> int:
    """Return how many frames lie side by side in the channels, as `VecFrameStack` puts them."""
    size = max(space.shape[-1] // len(Channel), 1) if space.shape[:-1] == _VIEW else 1
    require_shape(extractor, space, [(*_VIEW, size * len(Channel))])
    return size


def _spelled_out(cells: CellFeatures, stacks: Tensor) -> Tensor:
    """Return each cell's features in all the frames of a stack: (N, 7, 9, size × FEATURES)."""
    frames = stacks.movedim(-1, 1).reshape(-1, len(Channel), *_VIEW)
    return cells.forward(frames).reshape(stacks.shape[0], -1, *_VIEW).movedim(1, -1)


def _cell_layers(channels: int, width: int, features: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(channels, width),
        nn.ReLU(),
        nn.Linear(width, 8),
        nn.Flatten(),
        nn.Linear(VIEW_ROWS * VIEW_COLUMNS * 8, features),
        nn.ReLU(),
    )


class FrameCNN(BaseFeaturesExtractor):
    """Like `CellCNN`, but it reads a kind's code as a quantity, and so learns more slowly."""

    _GAIN = 4.0  # neighbouring kinds differ by only 1/14, and PPO tells them apart sooner so

    def __init__(self, observation_space: spaces.Box, features_dim: int = 128) -> None:
        channels = len(Channel) * _stack_size(self, observation_space)
        super().__init__(observation_space, features_dim)
        self.layers = _cell_layers(channels, 16, features_dim)

    def forward(self, frames: Tensor) -> Tensor:
        features: Tensor = self.layers(frames * self._GAIN)
        return features


class CellCNN(BaseFeaturesExtractor):
    """Two 1×1 convolutions and a dense layer, on the one-hot cells that encoders are given."""

    def __init__(self, observation_space: spaces.Box, features_dim: int = 128) -> None:
        channels = FEATURES * _stack_size(self, observation_space)
        super().__init__(observation_space, features_dim)
        self.cells, self.layers = CellFeatures(), _cell_layers(channels, 32, features_dim)

    def forward(self, frames: Tensor) -> Tensor:
        features: Tensor = self.layers(_spelled_out(self.cells, frames))
        return features


class CellCNN3x3(BaseFeaturesExtractor):
    """Like `CellCNN`, but its second convolution is 3×3."""

    def __init__(self, observation_space: spaces.Box, features_dim: int = 128) -> None:
        channels = FEATURES * _stack_size(self, observation_space)
        super().__init__(observation_space, features_dim)
        self.cells, layers = CellFeatures(), _cell_layers(channels, 16, features_dim)
        self.first, self.second, self.dense = layers[:2], nn.Conv2d(16, 8, 3, padding=1), layers[3:]

    def forward(self, frames: Tensor) -> Tensor:
        cells = self.first(_spelled_out(self.cells, frames))
        features: Tensor = self.dense(self.second(cells.movedim(-1, 1)).movedim(1, -1))
        return features


def _kept(space: spaces.Box, encoder: PathLike | Encoder) -> SavedEncoder:
    """Keep a folder's encoder in the space, which SB3 saves, for when that folder is gone."""
    kept: dict[str, SavedEncoder] = getattr(space, "saved_encoders", {})
    if isinstance(encoder, Encoder):
        return load_saved_encoder(encoder)
    if str(encoder) in kept and not Path(encoder).exists():
        return kept[str(encoder)]
    if (saved := load_saved_encoder(encoder)).folder.parent != SHIPPED:
        vars(space)["saved_encoders"] = kept | {str(encoder): saved}
    return saved


class EncoderExtractor(BaseFeaturesExtractor):
    """A trained Conv_A²E encoder inside the policy. Stored models name this class, with `fca`."""

    default_encoder = V0_ENCODER

    def __init__(
        self,
        observation_space: spaces.Box,
        encoder: PathLike | Encoder | None = None,
        frozen: bool = True,
        attention: AttentionFactory | None = None,
    ) -> None:
        require_shape(self, observation_space)
        model = load_model(_kept(observation_space, encoder or self.default_encoder), attention)
        super().__init__(observation_space, model.architecture.size)
        self.encoder = model.encoder.requires_grad_(not frozen)

    def apply(self, fn: Callable[[nn.Module], None]) -> Self:
        """Do nothing: this is how SB3's `ortho_init` would overwrite the trained weights."""
        return self

    def train(self, mode: bool = True) -> Self:
        """Stay in evaluation mode, or PPO would learn from other embeddings than it acted on."""
        return super().train(False)

    def forward(self, frames: Tensor) -> Tensor:
        embeddings: Tensor = self.encoder(frames.movedim(-1, 1))
        return embeddings

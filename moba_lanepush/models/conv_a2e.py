"""The convolutional accordion auto-encoder."""

import dataclasses
import math

from torch import Tensor, nn

from moba_lanepush.checks import require_known, whole_number
from moba_lanepush.engine.vocabulary import FRAME_SHAPE, VIEW_COLUMNS, VIEW_ROWS
from moba_lanepush.models.accordion import AccordionEncoder
from moba_lanepush.models.attention import VARIANTS, AttentionFactory
from moba_lanepush.models.decoder import NARROW, WIDE, RefiningDecoder
from moba_lanepush.models.objectives import OBJECTIVES, Objective
from moba_lanepush.models.sparse_accordion import SparseEncoder

CUSTOM = "custom"


@dataclasses.dataclass(frozen=True)
class Architecture:
    """What a Conv_A²E is built from, as plain data.

    Attributes:
        attention: A variant's name, or `"custom"` for a block that the user supplies.
        objective: An objective's name, or `"custom"` likewise.
        embedding: Its rows, columns and channels.
        refinements: The decoder's steps.
    """

    attention: str = "plain"
    objective: str = "successor"
    embedding: tuple[int, int, int] = (1, 1, 48)
    refinements: int = 8

    def __post_init__(self) -> None:
        if self.attention != CUSTOM:
            require_known("attention variant", self.attention, VARIANTS)
        if self.objective != CUSTOM:
            require_known("objective", self.objective, OBJECTIVES)
        whole_number("refinements", self.refinements, 2, 64)
        limit = math.prod(FRAME_SHAPE)
        if not isinstance(self.embedding, list | tuple) or len(self.embedding) != 3:
            raise ValueError(f"an embedding's shape is like (1, 1, 48), not {self.embedding!r}")
        sides = zip(self.embedding, (VIEW_ROWS, VIEW_COLUMNS, limit), strict=True)
        shape = tuple(
            whole_number("a side of the embedding", side, 1, most) for side, most in sides
        )
        object.__setattr__(self, "embedding", shape)
        if self.size >= limit:
            raise ValueError(
                f"the embedding has {self.size} values, but must be smaller than a frame's {limit}"
            )

    @property
    def size(self) -> int:
        """The number of values in an embedding."""
        return math.prod(self.embedding)


class ConvA2E(nn.Module):
    """An `encoder` and a `decoder`. Frames go in and come out as (N, 5, 7, 9)."""

    def __init__(
        self,
        architecture: Architecture | None = None,
        attention: AttentionFactory | None = None,
        objective: Objective | None = None,
    ) -> None:
        super().__init__()
        self.architecture = design = architecture or Architecture()
        if (design.attention == CUSTOM) != (attention is not None):
            raise ValueError(
                "a model with its own attention block, and no other, needs that block's factory "
                "as attention="
            )
        convolution, block = (nn.Conv2d, attention) if attention else VARIANTS[design.attention]
        self.objective = objective or OBJECTIVES.get(design.objective, Objective)()
        # The embedding space of the weights that it was loaded with; changed ones have their own.
        self.known_spaces: dict[str, str] = {}
        scales = self.objective.scales(design.size)
        self.encoder: SparseEncoder | AccordionEncoder
        if self.objective.is_sparse:
            self.encoder, widths = SparseEncoder(convolution, block, scales), WIDE
        else:
            self.encoder = AccordionEncoder(convolution, block, design.embedding, scales)
            widths = NARROW
        self.decoder = RefiningDecoder(scales, self.objective.outputs, design.refinements, widths)

    def encode(self, frames: Tensor) -> Tensor:
        """Return the embeddings of frames."""
        embeddings: Tensor = self.encoder(frames)
        return embeddings

    def embed(self, frames: Tensor) -> Tensor:
        """Return the embeddings of (…, 7, 9, 5) frames, as environments and objectives have."""
        embeddings = self.encode(frames.reshape(-1, *FRAME_SHAPE).movedim(-1, 1))
        return embeddings.reshape(*frames.shape[:-3], self.architecture.size)

    def decode(self, embeddings: Tensor, snap: bool = False) -> Tensor:
        """Return the mean frames of embeddings, or with `snap` the most likely valid ones."""
        read = self.objective.snapped if snap else self.objective.mean
        return read(self.decoder(embeddings)).movedim(-1, 1)

    def forward(self, frames: Tensor) -> Tensor:
        return self.decode(self.encode(frames))

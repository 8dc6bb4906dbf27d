"""The entry points of `LanePushEmbedding-v0`; `make_vec` refuses a spec that lists wrappers."""

from typing import Any

from moba_lanepush.encoder import EncoderLike
from moba_lanepush.envs.single import LanePushEnv
from moba_lanepush.envs.vector import LanePushVectorEnv
from moba_lanepush.wrappers.embedding import FrameEmbedding, VectorFrameEmbedding


def make_embedded(encoder: EncoderLike = None, **kwargs: Any) -> FrameEmbedding:
    """Return `LanePush-v0` behind an encoder."""
    return FrameEmbedding(LanePushEnv(**kwargs), encoder)


def make_embedded_vector(encoder: EncoderLike = None, **kwargs: Any) -> VectorFrameEmbedding:
    """Return the native batch behind an encoder."""
    return VectorFrameEmbedding(LanePushVectorEnv(**kwargs), encoder)


make_embedded.metadata = LanePushEnv.metadata  # type: ignore[attr-defined]

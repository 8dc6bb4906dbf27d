"""The entry points of the embedded ids; `make_vec` refuses a spec that lists wrappers."""

from typing import Any

from moba_lanepush.encoder import EncoderLike
from moba_lanepush.envs.single import LanePushEnv, SituationEnv
from moba_lanepush.envs.vector import LanePushVectorEnv
from moba_lanepush.wrappers.embedding import FrameEmbedding, VectorFrameEmbedding


def make_embedded(encoder: EncoderLike = None, **kwargs: Any) -> FrameEmbedding:
    """Return `LanePush-v0` behind an encoder."""
    return FrameEmbedding(LanePushEnv(**kwargs), encoder)


def make_embedded_situation(encoder: EncoderLike = None, **kwargs: Any) -> FrameEmbedding:
    """Return an env that leaves the time limit to its scenario, behind an encoder."""
    return FrameEmbedding(SituationEnv(**kwargs), encoder)


def make_embedded_vector(encoder: EncoderLike = None, **kwargs: Any) -> VectorFrameEmbedding:
    """Return the native batch behind an encoder."""
    return VectorFrameEmbedding(LanePushVectorEnv(**kwargs), encoder)


make_embedded.metadata = LanePushEnv.metadata  # type: ignore[attr-defined]
make_embedded_situation.metadata = LanePushEnv.metadata  # type: ignore[attr-defined]

"""The entry points of the embedded ids; `make_vec` refuses a spec that lists wrappers.

Stored specs name them, so each keeps its default encoder.
"""

from typing import Any

from moba_lanepush.encoder import V0_ENCODER, EncoderLike
from moba_lanepush.envs.single import LanePushEnv, SituationEnv
from moba_lanepush.envs.vector import LanePushVectorEnv
from moba_lanepush.wrappers.embedding import FrameEmbedding, VectorFrameEmbedding


def _embedded(env: LanePushEnv, encoder: EncoderLike) -> FrameEmbedding:
    wrapper = FrameEmbedding(env, encoder)
    wrapper.is_part_of_id = True
    return wrapper


def make_embedded_v1(encoder: EncoderLike = None, **kwargs: Any) -> FrameEmbedding:
    """Return `LanePush-v0` behind an encoder."""
    return _embedded(LanePushEnv(**kwargs), encoder)


def make_embedded_situation(encoder: EncoderLike = None, **kwargs: Any) -> FrameEmbedding:
    """Return an env that leaves the time limit to its scenario, behind an encoder."""
    return _embedded(SituationEnv(**kwargs), encoder)


def make_embedded_vector_v1(encoder: EncoderLike = None, **kwargs: Any) -> VectorFrameEmbedding:
    """Return the native batch behind an encoder."""
    return VectorFrameEmbedding(LanePushVectorEnv(**kwargs), encoder)


def make_embedded(encoder: EncoderLike = None, **kwargs: Any) -> FrameEmbedding:
    """Return `LanePushEmbedding-v0`."""
    return make_embedded_v1(V0_ENCODER if encoder is None else encoder, **kwargs)


def make_embedded_vector(encoder: EncoderLike = None, **kwargs: Any) -> VectorFrameEmbedding:
    """Return its native batch."""
    return make_embedded_vector_v1(V0_ENCODER if encoder is None else encoder, **kwargs)


for _entry_point in (make_embedded, make_embedded_v1, make_embedded_situation):
    vars(_entry_point)["metadata"] = LanePushEnv.metadata

"""The `EncoderExtractor` that users import."""

from gymnasium import spaces

from moba_lanepush.agents import extractors
from moba_lanepush.encoder import Encoder
from moba_lanepush.models.attention import AttentionFactory
from moba_lanepush.storage import BUILT_IN, PathLike


class EncoderExtractor(extractors.EncoderExtractor):
    """A trained Conv_A²E encoder inside the policy, frozen or fine-tuned with it.

    A `model.zip` names its extractor's class and builds it anew, so a class's default encoder
    can never change. This one's is `plain-v1`.
    """

    def __init__(
        self,
        observation_space: spaces.Box,
        encoder: PathLike | Encoder | None = None,
        frozen: bool = True,
        attention: AttentionFactory | None = None,
    ) -> None:
        super().__init__(observation_space, encoder or f"{BUILT_IN}plain-v1", frozen, attention)

"""The `EncoderExtractor` that users import."""

from moba_lanepush.agents import extractors
from moba_lanepush.storage import BUILT_IN


class EncoderExtractor(extractors.EncoderExtractor):
    """A trained Conv_A²E encoder inside the policy, frozen or fine-tuned with it.

    A `model.zip` names its extractor's class and builds it anew, so a class's default encoder
    can never change. This one's is `plain-v1`.
    """

    default_encoder = f"{BUILT_IN}plain-v1"

"""Which seeds training draws, so that runs share no games with each other or with evaluation."""

import zlib

import numpy as np

from moba_lanepush.checks import whole_number

# Training and datasets draw env seeds from here on; evaluation seeds lie below.
FIRST_TRAINING_SEED = 2**32
# Far above the small seeds that people type, too.
FIRST_TEST_SEED = 3_000_000_000
# A map set's map n is that of seed n, so no set holds a map of the test seeds.
MAX_MAPS = 2**31


def training_seed(seed: int, purpose: str, index: int = 0) -> int:
    """Hash a run's seed to an env seed, with room after it for a batch's slots."""
    stream = np.random.SeedSequence(
        whole_number("seed", seed, 0), spawn_key=(zlib.crc32(purpose.encode()), index)
    )
    return FIRST_TRAINING_SEED + int(stream.generate_state(1, np.uint64)[0]) // 4

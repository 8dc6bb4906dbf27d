import os

import pytest
from hypothesis import HealthCheck, settings

os.environ["SDL_VIDEODRIVER"] = "dummy"
# Test processes share the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def frames():
    from moba_lanepush import generate_frames

    return generate_frames(300, seed=1)


@pytest.fixture(scope="session")
def dataset_folder(tmp_path_factory):
    from moba_lanepush.data.writing import write_dataset

    return write_dataset(tmp_path_factory.mktemp("data") / "dataset", 17_000, seed=3)

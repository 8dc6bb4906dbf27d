import os
import shlex
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ["SDL_VIDEODRIVER"] = "dummy"
# Test processes share the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Compiled code checks every index here, in a cache of its own. test_install runs it as users do.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).parent.parent / "build" / "checked-kernels")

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


@pytest.fixture
def lanepush(tmp_path, monkeypatch, capsys):
    """Run a command in an empty folder, and return its output or its error."""
    from moba_lanepush.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(command):
        monkeypatch.setattr(sys, "argv", ["lanepush", *shlex.split(command)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or capsys.readouterr().out

    return run


@pytest.fixture
def stop_at_save(monkeypatch):
    """Checkpoint at every chance. Return a function that stops the run after its nth save."""
    from moba_lanepush.models import checkpoints

    save, saved, stops = checkpoints.Checkpoints.save, [], []

    def save_and_stop(self, progress):
        save(self, progress)
        saved.append(progress)
        if len(saved) in stops:
            raise KeyboardInterrupt

    def stop_at(count):
        monkeypatch.setattr(checkpoints, "CHECKPOINT_SECONDS", -1)
        monkeypatch.setattr(checkpoints.Checkpoints, "save", save_and_stop)
        stops.append(len(saved) + count)
        return saved

    return stop_at

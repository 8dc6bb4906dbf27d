"""What needs an interpreter of its own."""

import os
import shutil
from pathlib import Path

import pytest
from helpers import python

import moba_lanepush.engine


def test_an_embedded_env_steps_and_renders_silently_without_torch():
    code = """
import sys, gymnasium as gym
env = gym.make("moba_lanepush:LanePushEmbedding-v1", render_mode="rgb_array")
envs = gym.make_vec("LanePushEmbedding-v1", 2)
env.reset(), env.step(0), envs.reset(), envs.step([0, 0])
assert "pygame" not in sys.modules
assert env.render().any()
import pygame
assert not pygame.display.get_init() and not pygame.mixer.get_init()
assert not {"torch", "matplotlib", "agents", "wrappers"} & set(sys.modules)
"""
    env = {k: v for k, v in os.environ.items() if k not in ("SDL_VIDEODRIVER", "DISPLAY")}
    assert python(code, env=env) == ""


def test_onnx_runtimes_telemetry_never_starts(tmp_path):
    env = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    code = "import moba_lanepush as m; m.load_encoder().encode(m.generate_frames(1))"
    python(code, env=env | {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)})
    assert not list(tmp_path.iterdir())  # it would have stored a device's id here


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_the_id_works_in_workers(method):
    printed = python(f"""
import gymnasium as gym
make = lambda: gym.make("moba_lanepush:LanePushEmbedding-v1")
expected = make().reset(seed=1)[0]
envs = gym.vector.AsyncVectorEnv([make], context="{method}")
print((envs.reset(seed=1)[0][0] == expected).all())
envs.close()
from stable_baselines3.common.vec_env import SubprocVecEnv
envs = SubprocVecEnv([make], start_method="{method}")
envs.seed(1)
print((envs.reset()[0] == expected).all())
envs.close()
""")
    assert printed.split() == ["True", "True"]


@pytest.fixture
def copied_package(tmp_path):
    source = Path(moba_lanepush.engine.__file__).parent
    shutil.copytree(
        source, tmp_path / "moba_lanepush/engine", ignore=shutil.ignore_patterns("__py*")
    )
    (tmp_path / "moba_lanepush/__init__.py").touch()
    shutil.copy(source.with_name("jit.py"), tmp_path / "moba_lanepush")
    return tmp_path


SEED_ONE_GAME = """
import numpy as np
from moba_lanepush.engine import kernels, state
games = np.zeros(1, state.GAME)
kernels.seed_games(games, np.ones(1, bool), np.ones(1, np.uint64))
print(games["stream"][0], sum(kernels.seed_games.stats.cache_hits.values()))
"""


def test_an_edit_anywhere_in_the_game_recompiles(copied_package):
    stream, _, notice = python(SEED_ONE_GAME, True, cwd=copied_package).split(maxsplit=2)
    assert "compiling the game" in notice
    assert python(SEED_ONE_GAME, cwd=copied_package).split() == [stream, "1"]
    callee = copied_package / "moba_lanepush/engine/rng.py"
    callee.write_text(callee.read_text().replace("uint64(31)", "uint64(32)"))
    assert python(SEED_ONE_GAME, cwd=copied_package).split()[0] != stream


def test_an_edit_of_a_callee_in_another_folder_recompiles(copied_package):
    (callee := copied_package / "moba_lanepush/other.py").write_text(
        "from moba_lanepush.jit import kernel\n@kernel\ndef answer(): return 1"
    )
    (copied_package / "mine").mkdir()
    (copied_package / "mine/caller.py").write_text(
        "from moba_lanepush.jit import entry_kernel\nfrom moba_lanepush.other import answer\n"
        "@entry_kernel\ndef ask(): return answer()"
    )
    program = "from mine.caller import ask; print(ask())"
    assert python(program, cwd=copied_package).startswith("1")
    callee.write_text(callee.read_text().replace("1", "22"))
    assert python(program, cwd=copied_package).startswith("22")


def test_it_runs_with_no_writable_cache_folder(copied_package):
    # A file where the folder should be stops root too.
    blocked = copied_package / "moba_lanepush/engine/__pycache__"
    blocked.touch()
    env = os.environ | {"XDG_CACHE_HOME": str(blocked), "HOME": str(blocked), "NUMBA_CACHE_DIR": ""}
    assert python(SEED_ONE_GAME, cwd=copied_package, env=env).split()[1] == "0"

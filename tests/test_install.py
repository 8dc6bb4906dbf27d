"""The package as strangers get it, in new virtual environments outside the checkout.

Each borrows the dependencies that are already installed here, since torch is gigabytes.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
AS_USERS_DO = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA")}
EVERYTHING_LOADS_OFFLINE = """
import importlib.util, runpy, sys

def refuse_network(event, arguments):
    assert event not in ("socket.connect", "socket.getaddrinfo"), arguments
sys.addaudithook(refuse_network)

import moba_lanepush
from moba_lanepush.policies.agent import load_agent, shipped_agents
from moba_lanepush.encoder import shipped_encoders
assert all(path.startswith(sys.prefix) for path in moba_lanepush.__path__)
assert not importlib.util.find_spec("agents") and not importlib.util.find_spec("wrappers")
frames = moba_lanepush.generate_frames(2)
encoders = [moba_lanepush.load_encoder(name) for name in shipped_encoders()]
assert [each.decode(each.encode(frames)).shape for each in encoders] == [frames.shape] * 18
assert [len(load_agent(name).predict(frames)[0]) for name in shipped_agents()] == [2] * 9
golden = runpy.run_path(sys.argv[1])
assert all(golden["digest"](*game) == pinned for game, pinned in golden["GOLDEN"].items())
"""


def run(*command, cwd, **variables):
    done = subprocess.run(
        command, cwd=cwd, env=AS_USERS_DO | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def installed(route, folder, extras=""):
    """Install a copy of the checkout; return the environment's programs and its packages."""
    ignored = shutil.ignore_patterns(".*", "build", "runs", "*.egg-info", "__pycache__")
    source, programs = shutil.copytree(ROOT, folder / "source", ignore=ignored), folder / "env/bin"
    shutil.copy(ROOT / ".gitignore", source)
    run(sys.executable, "-m", "venv", "env", cwd=folder)
    (packages,) = folder.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    if route == "wheel":
        run(programs / "pip", "wheel", "--no-deps", source, cwd=folder)
        (wanted,) = map(str, folder.glob("*.whl"))
    else:
        author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        for step in (("init",), ("add", "."), (*author, "commit", "-m", "Copy")):
            run("git", *step, cwd=source)
        wanted = f"git+{source.as_uri()}"
    run(programs / "pip", "install", "--no-deps", "--ignore-installed", wanted, cwd=folder)
    run(programs / "pip", "install", wanted + extras, cwd=folder)
    shutil.rmtree(source)
    return programs, packages


def make_read_only(package):
    for cache in list(package.rglob("__pycache__")):
        shutil.rmtree(cache)
        cache.touch()  # a file in its place stops root too
    for path in (package, *package.rglob("*")):
        path.chmod(0o555)


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_install_runs_read_only_and_beside_the_users_own_modules(route, tmp_path):
    programs, packages = installed(route, tmp_path)
    make_read_only(packages / "moba_lanepush")
    before, home = set(packages.rglob("*")), {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    golden = ROOT / "tests/test_golden.py"
    run(programs / "python", "-c", EVERYTHING_LOADS_OFFLINE, golden, cwd=tmp_path, **home)
    (work := tmp_path / "mes données").mkdir()
    (work / "agents").mkdir()
    for own in ("agents/__init__.py", "wrappers.py"):
        (work / own).write_text("raise SystemExit('not ours')")
    demo = (programs / "lanepush", "demo", "--steps", "8192")
    assert "After training" in run(*demo, cwd=work, PYTHONPATH=str(work), **home)
    assert (work / "runs/demo/agent.gif").read_bytes().startswith(b"GIF")
    assert set(packages.rglob("*")) == before


def test_rllib_trains_with_our_lowest_gymnasium(tmp_path):
    programs, _ = installed("wheel", tmp_path, "[rllib]")
    version = "import gymnasium; print(gymnasium.__version__)"
    assert run(programs / "python", "-c", version, cwd=tmp_path).strip() == "1.2.2"
    example = ROOT / "examples/rllib_ppo.py"
    printed = run(programs / "python", example, "2", cwd=tmp_path)
    assert printed.count("mean return") == 2


@pytest.fixture(scope="module")
def clients(tmp_path_factory):
    return installed("wheel", tmp_path_factory.mktemp("clients"), "[clients]")[0]


@pytest.mark.xdist_group("clients")
@pytest.mark.parametrize(
    "command",
    [
        "{}/cleanrl_ppo.py 8",
        "{}/supersuit_sb3.py 16000",
        "{}/torchrl_ppo.py 20480",
        "{}/tianshou_dqn.py 12000",
        "rl_zoo3.train --algo ppo --env LanePushEmbedding-Duel-v0 --gym-packages moba_lanepush "
        "--conf-file {}/rl_zoo.yml --device cpu -n 4096",
    ],
    ids=["cleanrl", "supersuit", "torchrl", "tianshou", "rl-zoo"],
)
def test_a_client_trains_through_endings_and_deaths(clients, command, tmp_path):
    words = [word.format(ROOT / "examples/clients") for word in command.split()]
    assert run(clients / "python", ROOT / "tests/watched_training.py", *words, cwd=tmp_path)


@pytest.mark.xdist_group("clients")
def test_the_notebook_runs(clients, tmp_path):
    shutil.copy(ROOT / "examples/quickstart.ipynb", tmp_path)
    command = (clients / "jupyter-execute", "--inplace", "quickstart.ipynb")
    run(*command, cwd=tmp_path, JUPYTER_PREFER_ENV_PATH="1")
    cells = json.loads((tmp_path / "quickstart.ipynb").read_text("utf-8"))["cells"]
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    pictures = [kind for each in outputs for kind in each.get("data", ()) if "image/" in kind]
    assert sorted(pictures) == ["image/gif"] * 3 + ["image/png"] * 2
    (wins, kills), (hunters_wins, hunters_kills) = (
        map(float, found) for found in re.findall(r"wins (\d+)% .*? with (\S+) kills", str(outputs))
    )
    assert wins > 70 > hunters_wins
    assert hunters_kills > kills

"""Both studies, on this machine's cores and on a real Ray cluster of two nodes."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import python, wait_for

from moba_lanepush import load_encoder
from moba_lanepush.agents import tournament
from moba_lanepush.study.cluster import quiet_variables

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("cluster")]

NODES = """
import sys
from ray.cluster_utils import Cluster
node = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 100_000_000}
cluster = Cluster(True, head_node_args=node | {"include_dashboard": False, "no_monitor": True})
cluster.add_node(**node)
print(cluster.address, flush=True)
sys.stdin.read()
cluster.shutdown()
"""
# One run stands for all of the paper's: exporting each takes seconds.
LANEPUSH = """
from moba_lanepush.cli.main import main
from moba_lanepush.study import plan
plan._VARIANTS, plan._EMBEDDINGS = {"plain": plan._BASE}, {(1, 1, 48): plan._BASE}
plan._DATA_SHARES = {1: plan._BASE}
main()
"""


@pytest.fixture(scope="module")
def cluster():
    with tempfile.TemporaryDirectory() as name:  # pytest's paths are too long for Ray's sockets
        home = Path(name).resolve()
        env, pipe = os.environ | quiet_variables(home), subprocess.PIPE
        with subprocess.Popen(
            [sys.executable, "-c", NODES],
            cwd=home,
            env=env | {"TMPDIR": name, "RAY_worker_niceness": "0"},  # or other tests starve them
            stdin=pipe,
            stdout=pipe,
        ) as nodes:
            address = nodes.stdout.readline().decode().strip()
            assert address.startswith("127.0.0.1:")
            yield SimpleNamespace(address=address, home=home, env=env)


def start(command, folder, env=None):
    return subprocess.Popen(
        [sys.executable, "-c", LANEPUSH, "study", *command.split()],
        cwd=folder,
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def finish(study, status=0):
    printed = study.communicate(timeout=240)[0]
    assert study.returncode == status, printed
    return printed


def worker_in_mid_run(cluster):
    """Return a process that holds a run's lock in the nodes' own folder."""
    for descriptor in Path("/proc").glob("[0-9]*/fd"):
        with contextlib.suppress(OSError):
            for path in map(Path.readlink, descriptor.iterdir()):
                if path.name == ".lock" and path.is_relative_to(cluster.home):
                    return int(descriptor.parent.name)
    return None


def test_agents_learn_alike_on_a_cluster_that_loses_a_worker(cluster, tmp_path):
    load_encoder("plain").write(tmp_path / "mine")  # a relative path means nothing on a node
    command = "--agents --only facts --add mine --steps 55000 --seeds 1"
    assert "| `facts` | never |" in finish(start(f"{command} --out here", tmp_path))
    study = start(f"{command} --out there --ray {cluster.address}", tmp_path, cluster.env)
    os.kill(wait_for(lambda: worker_in_mid_run(cluster)), signal.SIGKILL)
    attempts = set()
    wait_for(lambda: attempts.update(cluster.home.glob("lanepush-*")) or study.poll() is not None)
    finish(study)
    assert len(attempts) == 2 + 1

    def outcome(out):
        runs = json.loads((tmp_path / out / "results.json").read_text())["runs"]
        assert list(runs) == ["facts", f"mine-{load_encoder('plain').digest[:6]}"]
        return [
            (run["final_win_rate"], run["curve"][0][2:], weights.read_bytes())
            for label, (run,) in runs.items()
            for weights in [tmp_path / out / "runs" / f"{label}-seed0" / "policy.safetensors"]
        ]

    assert outcome("there") == outcome("here")
    assert (tmp_path / "there/curves.png").exists()


def test_the_papers_tables_are_the_same_from_a_cluster(cluster, tmp_path):
    command = "--paper --updates 2 --frames 16000 --seeds 1"
    there = start(f"{command} --out there --ray {cluster.address}", tmp_path, cluster.env)
    finish(start(f"{command} --out here --device cpu", tmp_path))
    finish(there)
    report = (tmp_path / "here/results.md").read_text("utf-8")
    assert (tmp_path / "there/results.md").read_text("utf-8") == report
    row = json.loads((tmp_path / "here/results.json").read_text())["tables"]["Table 4: attention"]
    assert f"{row[0]['test_mse'][0]:.6f}" in report
    assert "0.010314" in report
    assert {"figure7.png", "table4.png"} < {path.name for path in (tmp_path / "there").iterdir()}
    (result,) = tmp_path.glob("here/runs/*/result.json")
    finished = result.stat().st_mtime_ns
    assert report in finish(start(f"{command} --out here", tmp_path))
    assert result.stat().st_mtime_ns == finished


def test_a_tournament_is_the_same_on_a_cluster(cluster):
    games = "['ppo-v1', 'reflex', lambda frames: [0] * len(frames)], 'duel', 20"
    code = (
        f"from moba_lanepush.agents import *; print(tournament({games}, ray={cluster.address!r}))"
    )
    here = tournament(["ppo-v1", "reflex", lambda frames: [0] * len(frames)], "duel", 20)
    assert str(here) in python(code, env=cluster.env)


def test_a_cluster_without_gpus_says_so(cluster, tmp_path):
    study = start(f"--agents --device cuda --ray {cluster.address}", tmp_path, cluster.env)
    assert "has no GPU" in finish(study, 1)


def test_a_closed_port_is_a_clear_error(lanepush, tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*unheard.getsockname())
        assert f"no Ray cluster answers at {address}" in lanepush(f"study --ray {address}")
    assert not list(tmp_path.iterdir())

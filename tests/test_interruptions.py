"""Commands that are killed, or whose disk is full, in processes of their own."""

import contextlib
import json
import multiprocessing
import os
import random
import resource
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import wait_for
from safetensors.torch import load_file
from stable_baselines3 import PPO

from moba_lanepush import load_dataset, load_encoder
from moba_lanepush.agents import load_agent, policies, train_agent
from moba_lanepush.cli.main import main
from moba_lanepush.data import feeds
from moba_lanepush.models import checkpoints, train_encoder
from moba_lanepush.models.checkpoints import CHECKPOINT
from moba_lanepush.models.objectives import Successor


def steps_learned(out):
    """Return the steps that the model took, and its optimiser's, whose weights the agent has."""
    agent, model = load_agent(out), PPO.load(out / "model.zip", device="cpu")
    for name, weights in model.policy.state_dict().items():
        np.testing.assert_array_equal(agent.weights[name], weights)
    return model.num_timesteps, {
        int(each["step"]) for each in model.policy.optimizer.state.values()
    }


# Each command, and what tells its finished output from any other; PPO restarts its games in play.
COMMANDS = {
    "dataset --frames 240000 --workers 1": lambda out: load_dataset(out).manifest,
    "train-encoder --updates 40 --batch-size 16 --device cpu": lambda out: load_encoder(out).digest,
    "transfer pairs.npz --updates 40 --device cpu": lambda out: load_encoder(out).digest,
    "train --steps 24000": steps_learned,
    "study --agents --only facts --steps 40000 --seeds 1": lambda out: list(
        json.loads((out / "results.json").read_text())["runs"]
    ),
}
POOL_FRAMES = 64  # so that a run of train-encoder spans several pools
CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["moba_lanepush.study.learning", "torch._dynamo"])


def run(command, log, largest_file):
    os.setsid()
    os.dup2(log.fileno(), 2)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    if largest_file == resource.RLIM_INFINITY:  # else let the logs meet the limit first
        checkpoints.CHECKPOINT_SECONDS = 0
    feeds.POOL_FRAMES = POOL_FRAMES
    sys.argv = ["lanepush", *command.split()]
    main()


@contextlib.contextmanager
def running(command, largest_file=resource.RLIM_INFINITY):
    """Yield the process. Afterwards, when its children are gone too, it has what it `said`."""
    reader, writer = CONTEXT.Pipe(duplex=False)
    process = CONTEXT.Process(target=run, args=(command, writer, largest_file))
    process.start()
    writer.close()
    yield process
    with open(reader.fileno(), closefd=False) as log:
        process.said = log.read()
    process.join()
    assert "Traceback" not in process.said


def progress(out):
    """Return what changes as a run goes on."""
    with contextlib.suppress(FileNotFoundError):
        names = ("shard-*", CHECKPOINT, "runs/*/job.json", "runs/*/tensorboard/*")
        return {(path, path.stat().st_mtime_ns) for name in names for path in out.glob(name)}
    return set()


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.split()[0])
def test_a_stopped_command_leaves_nothing_false_and_resumes(command, lanepush, frames, monkeypatch):
    monkeypatch.setattr(feeds, "POOL_FRAMES", POOL_FRAMES)
    np.savez("pairs.npz", observations=frames[:, 3], frames=frames)
    opened, out, rng = COMMANDS[command], Path("out"), random.Random(0)
    assert not lanepush(f"{command} --out whole").startswith("error")

    def check():
        with contextlib.suppress(FileNotFoundError):
            assert opened(out) == opened(Path("whole"))

    for stop, send in ((signal.SIGKILL, os.kill), (signal.SIGINT, os.killpg)):
        before = progress(out)
        with running(f"{command} --out out") as process:
            wait_for(lambda: progress(out) - before)  # noqa: B023
            time.sleep(rng.uniform(0, 0.15))
            send(process.pid, stop)
        assert process.exitcode in (-signal.SIGKILL, 128 + signal.SIGINT), process.said
        check()
    with running(f"{command} --out out", largest_file=2_000) as process:
        pass
    assert process.exitcode == 1
    assert "File too large: 'out/" in process.said.splitlines()[-1]
    check()
    other = "--steps 7" if "--steps" in command else "--seed 7"
    assert "now 7" in lanepush(f"{command} --out out {other}")
    assert not lanepush(f"{command} --out out").startswith("error")
    assert opened(out) == opened(Path("whole"))
    assert not [*out.rglob(".draft-*"), *out.rglob(CHECKPOINT)]


def test_half_a_video_is_not_kept(lanepush):
    lanepush("watch --episodes 1 --out whole.gif")
    with running(
        "watch --episodes 1 --out cut.gif", Path("whole.gif").stat().st_size - 99
    ) as process:
        pass
    assert "could not write cut.gif" in process.said
    assert [path.name for path in Path().iterdir()] == ["whole.gif"]


def test_ctrl_c_saves_what_was_learned_since_the_last_checkpoint(lanepush):
    with running("train --out out", largest_file=2**40) as process:
        wait_for(lambda: list(Path("out").glob("tensorboard/*")))
        os.kill(process.pid, signal.SIGINT)
    assert process.exitcode == 128 + signal.SIGINT
    assert json.loads(load_file(Path("out", CHECKPOINT))["progress"].numpy().tobytes())["steps"]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_watch_leaves_no_draft_behind(lanepush, stop):
    with running("watch --episodes 999 --out long.gif") as process:
        (draft,) = wait_for(lambda: list(Path().glob(".draft-*/*.gif")))
        lanepush("watch --max-episode-steps 1 --episodes 1 --out beside.gif")
        assert draft.exists()
        os.killpg(process.pid, stop)
    if stop == signal.SIGKILL:  # only a later command can clean up
        Path("beside.gif").unlink()
        lanepush("watch --max-episode-steps 1 --episodes 1 --out beside.gif")
    assert [path.name for path in Path().iterdir()] == ["beside.gif"]


def test_a_second_command_leaves_a_busy_folder_alone(lanepush):
    command = "dataset --frames 160000 --workers 1 --out out"
    with running(command) as process:
        wait_for(lambda: progress(Path("out")))
        os.kill(process.pid, signal.SIGSTOP)
        refusal = lanepush(command)
        os.kill(process.pid, signal.SIGCONT)
    assert "another process is writing" in refusal
    assert sum(map(len, load_dataset("out").iter_shards())) == 160_000
    assert "holds a dataset, not" in lanepush("train --out out")


@pytest.mark.parametrize("what", ["encoder", "agent"])
def test_a_diverging_run_stops_and_keeps_its_last_good_checkpoint(what, tmp_path, monkeypatch):
    owner, name = (
        (Successor, "loss") if what == "encoder" else (policies.QuickPolicy, "evaluate_actions")
    )
    healthy = getattr(owner, name)

    def poisoned(model, *arguments):
        if (tmp_path / CHECKPOINT).exists():
            trained = arguments[0] if what == "encoder" else model
            next(trained.parameters()).register_hook(lambda gradient: gradient * torch.nan)
        return healthy(model, *arguments)

    monkeypatch.setattr(owner, name, poisoned)
    monkeypatch.setattr(checkpoints, "CHECKPOINT_SECONDS", -1)
    with pytest.raises(ValueError, match=r"diverged.*last good checkpoint"):
        if what == "encoder":
            train_encoder(tmp_path, updates=5, batch_size=4, progress=False)
        else:
            train_agent(tmp_path, steps=9000, progress=False)
    assert all(tensor.isfinite().all() for tensor in load_file(tmp_path / CHECKPOINT).values())

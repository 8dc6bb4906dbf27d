"""What users have stored opens, and what is damaged does not. Never rewrite a fixture."""

import json
import os
import re
import shutil
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import onnx
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO

from moba_lanepush import load_dataset, load_encoder
from moba_lanepush.agents import load_agent
from moba_lanepush.models import load_model
from moba_lanepush.storage import checksum, read_record, write_record

STORED = Path(__file__).parent / "fixtures" / "v1"
FRAMES = np.load(STORED / "dataset/shard-00000.npz")["frames"].transpose(0, 2, 3, 1)
OPEN = {
    "dataset": lambda folder: load_dataset(folder)[:],
    "encoder": lambda folder: load_encoder(folder).encode(FRAMES),
    "agent": lambda folder: load_agent(folder).act(FRAMES, greedy=True),
}
RECORDS = ["dataset/manifest.json", "encoder/encoder.json", "agent/agent.json"]
CONTENTS = [
    "dataset/shard-00000.npz",
    *(f"encoder/{name}" for name in ("encoder.onnx", "decoder.onnx", "weights.safetensors")),
    "agent/policy.safetensors",
    "agent/encoder/encoder.onnx",
]


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored")


def open_owner(stored, name):
    kind = name.partition("/")[0]
    return OPEN[kind](stored / kind)


def test_version_1_opens_and_means_what_it_did():
    expected = json.loads((STORED / "expected.json").read_text())
    np.testing.assert_array_equal(open_owner(STORED, "dataset"), FRAMES)
    np.testing.assert_array_equal(open_owner(STORED, "agent"), expected["actions"])
    encoder, model = load_encoder(STORED / "encoder"), load_model(STORED / "encoder")
    with torch.no_grad():
        from_weights = model.encode(torch.from_numpy(FRAMES).movedim(-1, 1))
    for embeddings in (encoder.encode(FRAMES), from_weights):
        np.testing.assert_allclose(embeddings, expected["embeddings"], atol=1e-4)
    decoded = encoder.decode(expected["embeddings"])
    np.testing.assert_allclose(decoded[:, 3, 4], expected["decoded_centres"], atol=1e-4)
    env = gym.make("LanePush-v0", board=(STORED / "board.txt").read_text())
    assert checksum(env.reset()[0].tobytes()) == expected["board_frame_sha256"]


@pytest.mark.parametrize("name", ["cnn", "extractor"])
def test_a_version_1_model_zip_loads_and_chooses_as_it_did(name):
    model = PPO.load(STORED / f"models/{name}.zip", device="cpu")
    expected = json.loads((STORED / "models/logits.json").read_text())[name]
    with torch.no_grad():
        logits = model.policy.get_distribution(torch.from_numpy(FRAMES)).distribution.logits
    np.testing.assert_allclose(logits, expected, atol=1e-4)
    if name == "cnn":
        actions = load_agent(STORED / "raw-agent").act(FRAMES, greedy=True)
        np.testing.assert_array_equal(actions, np.argmax(expected, 1))


def test_version_1_files_with_a_shared_trunk_choose_as_they_did():
    folder = STORED / "shared-trunk"
    agent = load_agent(folder / "agent")
    logits = {"agent": agent.recall(FRAMES[::-1], agent.predict(FRAMES)[1], None)[0]}
    for name, algorithm in (("ppo", PPO), ("maskable", MaskablePPO)):
        policy = algorithm.load(folder / f"{name}.zip", device="cpu").policy.requires_grad_(False)
        logits[name] = policy.get_distribution(torch.from_numpy(FRAMES)).distribution.logits
    for name, expected in json.loads((folder / "logits.json").read_text()).items():
        np.testing.assert_allclose(logits[name], expected, atol=1e-3)


def test_a_version_1_minari_dataset_opens_and_replays(stored, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(stored / "minari"))
    dataset = minari.load_dataset("lanepush/expert-v0")
    env = dataset.recover_environment()
    for episode, notes in zip(dataset, dataset.storage.get_episode_metadata([0, 1]), strict=True):
        first = env.reset(seed=int(notes["seed"]))[0]
        frames, rewards, *_ = zip(*map(env.step, episode.actions), strict=True)
        np.testing.assert_array_equal([first, *frames], episode.observations)
        np.testing.assert_array_equal(rewards, episode.rewards)


@pytest.mark.parametrize("name", RECORDS + CONTENTS)
@pytest.mark.parametrize("damage", ["truncated", "altered", "missing", "endless"])
def test_damage_is_refused_by_name_and_cause(stored, name, damage):
    path = stored / name
    content = path.read_bytes()
    path.unlink()
    if damage == "truncated":
        path.write_bytes(content[: len(content) // 2])
    elif damage == "altered":
        path.write_bytes(content[::-1].replace(b"1", b"2", 1)[::-1])
    elif damage == "endless":
        os.mkfifo(path)
    cause = "is missing" if damage in ("missing", "endless") else "is damaged"
    with pytest.raises((ValueError, FileNotFoundError), match=re.escape(f"{path.name} {cause}")):
        open_owner(stored, name)


@pytest.mark.parametrize("name", RECORDS + CONTENTS)
def test_a_file_may_be_a_link_as_in_a_download_cache(stored, name):
    (stored / name).unlink()
    (stored / name).symlink_to(STORED / name)
    np.testing.assert_array_equal(open_owner(stored, name), open_owner(STORED, name))


@pytest.mark.parametrize("name", RECORDS)
def test_a_record_may_be_reindented_but_not_newer(stored, name):
    record = json.loads((stored / name).read_text())
    (stored / name).write_text(json.dumps(record, indent=4), newline="\r\n")
    np.testing.assert_array_equal(open_owner(stored, name), open_owner(STORED, name))
    (stored / name).write_text(json.dumps(record | {"format_version": 99}))
    with pytest.raises(ValueError, match=r"\.json has format version 99.*upgrade"):
        open_owner(stored, name)


def test_a_manifest_cannot_name_a_file_elsewhere(stored):
    manifest = read_record(path := stored / "dataset/manifest.json", "dataset")
    (stored / "dataset/shard-00000.npz").rename(stored / "outside.npz")
    for name in ("../outside.npz", str(stored / "outside.npz")):
        manifest["shards"][0]["file"] = name
        write_record(path, "dataset", manifest)
        with pytest.raises(ValueError, match="leads outside"):
            open_owner(stored, "dataset")


def test_a_graph_cannot_take_its_weights_from_another_file(stored, monkeypatch):
    monkeypatch.chdir(stored)
    onnx.save(onnx.load("encoder/encoder.onnx"), "split.onnx", save_as_external_data=True)
    settings = read_record(stored / "encoder/encoder.json", "encoder")
    graph = Path("split.onnx").replace("encoder/encoder.onnx")
    settings["checksums"]["encoder.onnx"] = checksum(graph.read_bytes())
    write_record(stored / "encoder/encoder.json", "encoder", settings)
    with pytest.raises(ValueError, match=r"encoder\.onnx is not a whole, valid graph"):
        open_owner(stored, "encoder")

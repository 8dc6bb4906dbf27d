import itertools
import pickle

import gymnasium as gym
import numpy as np
import pytest
import torch
from torch import nn

from moba_lanepush import generate_frames, load_encoder
from moba_lanepush.agents import evaluate, load_agent
from moba_lanepush.data import pairs
from moba_lanepush.data.measures import held_out_frames, measure_encoder
from moba_lanepush.encoder import DECODER_GRAPH
from moba_lanepush.models import load_model, transfer, transfer_encoder
from moba_lanepush.storage import write_record
from moba_lanepush.wrappers import FrameEmbedding, PixelView, VectorFrameEmbedding, VectorPixelView


def flat(frames):
    return frames.reshape(len(frames), -1)[:, ::-1] * 100.0


def test_a_network_learns_the_teachers_space_and_leaves_its_decoder_alone(tmp_path, monkeypatch):
    teacher, frames = load_model(), generate_frames(3000, policy="expert")
    monkeypatch.setattr(transfer, "load_model", lambda _: teacher)
    batches = ((flat(part), part) for part in np.split(frames, 3))
    encoder = transfer_encoder(tmp_path, batches, updates=200, progress=False)
    torch.testing.assert_close(teacher.state_dict(), load_model().state_dict(), rtol=0, atol=0)
    assert encoder.embedding_space == load_encoder().embedding_space
    assert encoder.files[DECODER_GRAPH] == load_encoder().files[DECODER_GRAPH]
    wanted = load_encoder().encode(frames)
    assert np.square(encoder(flat(frames)) - wanted).mean() < 0.6 * wanted.var(0).mean()
    chosen = load_agent("ppo-v1", encoder=tmp_path).act(flat(frames), greedy=True)
    usual = load_agent("ppo-v1").act(frames, greedy=True)
    assert (chosen == usual).mean() > np.bincount(usual).max() / len(usual) + 0.1
    with pytest.raises(ValueError, match=r"shape \(315,\)"):
        encoder.encode(frames)


def test_a_stopped_transfer_of_odd_pictures_resumes_to_the_same_weights(
    tmp_path, frames, stop_at_save
):
    pictures = np.random.default_rng(0).integers(256, size=(len(frames), 20, 20, 1), dtype=np.uint8)
    np.savez_compressed(tmp_path / "pairs.npz", observations=pictures, frames=frames)

    def run(name):
        return transfer_encoder(tmp_path / name, tmp_path / "pairs.npz", updates=4, progress=False)

    whole = run("whole")
    stop_at_save(1)
    with pytest.raises(KeyboardInterrupt):
        run("stopped")
    assert run("stopped").digest == whole.digest
    np.savez(tmp_path / "pairs.npz", observations=pictures[::-1], frames=frames)
    with pytest.raises(FileExistsError, match="other settings"):
        run("stopped")


def spoilt(array, value):
    array = array.copy()
    array[7].flat[3] = value
    return array


@pytest.mark.parametrize(
    ("batches", "message"),
    [
        (lambda x, y: [(x[1:], y)], "299 observations cannot pair with 300 frames"),
        (lambda x, y: [(x, np.moveaxis(y, -1, 1))], "moveaxis"),
        (lambda x, y: [(x[:, 0], y)], r"\(N, ...\) observations"),
        (lambda x, y: [(x, y), (x[:, 1:], y)], r"observation 300 is float32 of shape \(314,\)"),
        (lambda x, y: [(x, y), (spoilt(x, np.nan), y)], "observation 307 .* not finite"),
        (lambda x, y: [(x, spoilt(y, np.inf))], "frame 7 .* not finite"),
        (lambda x, y: [(x, spoilt(y, 14))], r"frame 7 .* outside \[0, 1\]"),
        (lambda x, y: [(x.astype(str), y)], "must be numbers"),
        (lambda x, y: (x, y), "put a single batch in a list"),
        (lambda x, y: [], "at least 10 pairs"),
        (lambda x, y: itertools.repeat((x, y)), "at most 9,000,000 bytes"),
    ],
)
def test_bad_pairs_are_refused_before_training(batches, message, frames, tmp_path, monkeypatch):
    monkeypatch.setattr(pairs, "MAX_BYTES", 9_000_000)
    with pytest.raises(ValueError, match=message):
        transfer_encoder(tmp_path / "out", batches(flat(frames), frames))
    assert not (tmp_path / "out").exists()


def test_bad_archives_and_networks_are_refused(frames, tmp_path):
    np.savez(tmp_path / "names.npz", x=frames, frames=frames)
    np.savez(tmp_path / "objects.npz", observations=np.array([{}]), frames=frames)
    (tmp_path / "text.npz").write_text("hello")
    for name, message in (("names", "needs the arrays"), ("objects", "pickle"), ("text", "zip")):
        with pytest.raises(ValueError, match=f"{name}.npz cannot be read.*{message}"):
            transfer_encoder(tmp_path / "out", tmp_path / f"{name}.npz")
    for network, message in ((nn.Linear(315, 47), r"\(2, 48\)"), (nn.Linear(3, 48), "fails on")):
        with pytest.raises(ValueError, match=message):
            transfer_encoder(tmp_path / "out", [(flat(frames), frames)], network=network)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("agent", "pixels"), [("ppo", "pixels"), ("ppo-v1", "pixels-v1")])
def test_the_shipped_agent_plays_from_pixels(agent, pixels):
    on_frames = evaluate(agent, episodes=200).win_rate
    assert evaluate(agent, episodes=200, encoder=pixels).win_rate > 0.9 * on_frames
    played = held_out_frames(1000)["played"]
    own, seen = (
        measure_encoder(e, played) for e in (load_agent(agent).encoder, load_encoder(pixels))
    )
    assert seen.exact_objects > own.exact_objects - 0.05


def test_pixels_are_embedded_alike_through_every_wrapper():
    single = FrameEmbedding(PixelView(gym.make("LanePush-v0")), encoder="pixels")
    vector = VectorFrameEmbedding(VectorPixelView(gym.make_vec("LanePush-v0", 2)), "pixels")
    copied = pickle.loads(pickle.dumps(gym.make("LanePushEmbedding-v1", encoder="pixels")))
    for other in (vector.reset(seed=0)[0][0], copied.reset(seed=0)[0]):
        np.testing.assert_allclose(other, single.reset(seed=0)[0], atol=1e-5)
    with pytest.raises(ValueError, match=r"\(112, 144, 3\)"):
        FrameEmbedding(PixelView(gym.make("LanePush-v0"), 8), encoder="pixels")
    with pytest.raises(ValueError, match="uint8"):
        single.encoder.encode(single.env.reset()[0] / 255)


def test_the_decoders_loss_alone_gives_a_space_of_its_own(frames, tmp_path):
    pairs = [(flat(frames), frames)]
    encoder = transfer_encoder(tmp_path, pairs, loss="decoder", updates=1, progress=False)
    space = load_encoder().embedding_space
    assert encoder.settings["embedding_space"] == encoder.embedding_space != space
    write_record(
        tmp_path / "encoder.json", "encoder", encoder.settings | {"embedding_space": space}
    )
    with pytest.raises(ValueError, match="embedding space"):  # as version 1 recorded it
        load_agent("ppo-v1", encoder=tmp_path)

import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import drawn, python
from torch import nn

from moba_lanepush import Kind, load_encoder
from moba_lanepush.data.facts import FACT_NAMES, frame_facts
from moba_lanepush.data.measures import held_out_frames, measure_encoder
from moba_lanepush.encoder import SHIPPED, WEIGHTS, shipped_frame_encoders
from moba_lanepush.models import (
    Architecture,
    ConvA2E,
    export,
    load_model,
    save_encoder,
    train_encoder,
)
from moba_lanepush.models.accordion import CellFeatures
from moba_lanepush.models.objectives import Control
from moba_lanepush.wrappers import FrameEmbedding


@pytest.fixture(scope="module")
def held_out():
    return held_out_frames(3000)


def for_torch(frames):
    return torch.from_numpy(frames).movedim(-1, 1)


@pytest.mark.parametrize("name", shipped_frame_encoders())
def test_graphs_agree_with_the_model_and_ignore_the_batch(name, frames):
    encoder, model = load_encoder(name), load_model(name)
    embeddings = encoder.encode(frames)
    assert all(embedding in encoder.space() for embedding in embeddings)
    with torch.no_grad():
        np.testing.assert_allclose(embeddings, model.encode(for_torch(frames)), atol=1e-4, rtol=0)
        decoded = model.decode(torch.from_numpy(embeddings)).movedim(1, -1)
    np.testing.assert_allclose(encoder.decode(embeddings), decoded, atol=1e-4, rtol=0)
    np.testing.assert_allclose([encoder.encode(f) for f in frames[:20]], embeddings[:20], atol=1e-5)


@pytest.mark.parametrize("name", shipped_frame_encoders())
def test_shipped_encoders_keep_as_much_of_the_frame_as_is_published(name, held_out):
    page = (Path(__file__).parent.parent / "docs/encoders.md").read_text("utf-8")
    row = re.search(rf"^\| `{name}` \| [\d,]+ \|.*", page, re.MULTILINE)[0]
    published = [float(figure) / 100 for figure in re.findall(r"([\d.]+)%", row)]
    encoder = load_encoder(name)
    scatter, played = (measure_encoder(encoder, each) for each in held_out.values())
    is_control = encoder.settings["architecture"]["objective"] == "control"
    # These frames are fewer, and a share near a half varies most.
    tolerance = 0.012 if is_control else 0.01 + 0.06 * (1 - published[0])
    measured = [scatter.exact_objects, played.exact_objects]
    assert measured == pytest.approx(published[:2], abs=tolerance)
    if is_control:
        assert scatter.relative_error <= 0.085
        assert encoder.feature_names == FACT_NAMES
        named = encoder.encode(held_out["played"])[:, : len(FACT_NAMES)]
        assert np.abs(named - frame_facts(held_out["played"])).mean() < 0.05


@pytest.mark.parametrize("name", ["plain-v1", "cbam-v1", "faithful"])
def test_the_newer_encoders_read_blank_and_full_frames(name, frames):
    encoder, blank = load_encoder(name), np.zeros((2, 7, 9, 5), np.float32)
    assert not encoder.decode(encoder(blank), snap=True).any()
    full = np.broadcast_to(frames[0, 3, 4], blank.shape)
    for batch in (blank, np.concatenate([blank, full, frames[:2], blank])):
        expected = load_model(name).embed(torch.from_numpy(batch)).detach()
        np.testing.assert_allclose(encoder(batch), expected, atol=1e-3)


def test_a_sparse_encoder_reads_the_cells_that_the_cnn_does(frames):
    encoder, seen = load_model().encoder, for_torch(frames)
    torch.testing.assert_close(
        encoder(seen), encoder.embed(CellFeatures()(seen)), atol=1e-3, rtol=0
    )


def test_an_embedding_is_the_same_to_the_bit_in_any_batch_of_two_or_more(frames):
    encoder = load_encoder()
    for count in (2, 3, 17, 257):
        np.testing.assert_array_equal(
            encoder(frames[5 : 5 + count]), encoder(frames)[5 : 5 + count]
        )


@pytest.mark.parametrize("name", ["plain-v1", "eca-v1"])
def test_lone_frames_on_several_threads_keep_their_own_embeddings(name, frames):
    encoder, seen = load_encoder(name), np.concatenate([frames[:300], 0 * frames[:1]])
    with ThreadPoolExecutor(4) as threads:
        alone = list(threads.map(encoder.encode, seen))
    np.testing.assert_allclose(alone, encoder(seen), atol=1e-4)


@pytest.mark.parametrize("name", ["plain-v1", "eca-v1"])
def test_a_sparse_encoder_reads_the_nearest_kind_and_team(name, frames):
    encoder, blurred = load_encoder(name), frames[:50] * np.float32([0.98, 1, 1, 1, 0.95])
    np.testing.assert_allclose(encoder(blurred), encoder(frames[:50]), atol=1e-4)
    by_model = load_model(name).embed(torch.from_numpy(blurred)).detach()
    np.testing.assert_allclose(by_model, encoder(frames[:50]), atol=1e-4)


def test_a_separate_decoder_rebuilds_valid_frames_from_the_numbers_alone(frames):
    numbers = load_encoder("faithful").encode(frames).tolist()
    snapped = load_encoder("faithful").decode(numbers, snap=True)
    assert (snapped[..., 0] == frames[..., 0]).mean() > 0.99
    for each in (
        snapped,
        load_encoder().decode(np.random.default_rng(0).normal(size=(50, 48)), True),
    ):
        kind, health, level, key, team = np.moveaxis(np.rint(each * [14, 5000, 20, 1, 2]), -1, 0)
        walker = (kind >= Kind.CREEP) & (kind <= Kind.FIGHTER)
        assert (np.isin(kind[:, 3, 4], range(8, 13)) == kind.any((1, 2))).all()
        assert ((health > 0) == ((kind >= Kind.CREEP) | (kind == Kind.BREAKABLE_WALL))).all()
        assert ((level > 0) == walker).all()
        assert not key[~walker].any()
        assert team[kind > Kind.CREEP].all()
        assert not team[kind < Kind.CREEP].any()


def test_facts_describe_the_frame():
    frame, _ = drawn(". C1* . . .\nW S1/550! . . T2\n. . . F2 .\nD1 . . . .").reset()
    facts = dict(zip(FACT_NAMES, frame_facts(frame).tolist(), strict=True))
    assert {name: round(value, 2) for name, value in facts.items() if value} == {
        "structure_column": 1,
        "structure_nearness": 0.8,
        "structure_health": 0.8,
        "enemy_nearness": 1,
        "key_row": -0.5,
        "key_nearness": 1,
        "ally_row": -0.5,
        "allies_row": 0.25,
        "allies_column": -0.25,
        "allied_creeps": 0.5,
        "own_health": 0.22,
        "own_range": 0.67,
        "blocked_up": 1,
        "blocked_left": 1,
    }
    in_reach = frame_facts(drawn("S1 . T2").reset()[0])
    assert in_reach[FACT_NAMES.index("structure_nearness")] == 3


def test_wrong_layouts_name_both(frames):
    with pytest.raises(ValueError, match=r"\(N, 7, 9, 5\).*\(N, 5, 7, 9\)"):
        load_encoder().encode(for_torch(frames))
    with pytest.raises(ValueError, match=r"\(N, 5, 7, 9\).*\(N, 7, 9, 5\)"):
        load_model().encode(torch.from_numpy(frames))
    with pytest.raises(ValueError, match=r"\(N, 48\)"):
        load_encoder().decode(np.zeros(24))
    assert load_encoder().encode(frames[:0]).shape == (0, 48)


def test_any_function_is_an_encoder():
    env = FrameEmbedding(gym.make("LanePush-v0"), lambda frames: frames[:, 3, 4])
    assert env.observation_space.shape == (5,)
    assert env.reset()[0] in env.observation_space
    with pytest.raises(ValueError, match=r"to \(N, d\)"):
        load_encoder(lambda frames: frames)


@pytest.mark.parametrize(
    ("wrong", "message"), [(np.nan, "NaN"), (14, "unscaled"), (-1, "unscaled")]
)
def test_invalid_values_are_refused(wrong, message, frames):
    spoilt = frames.copy()
    spoilt[-1, 0, 0, 0] = wrong
    for name in ("plain-v1", "fca", "pixels"):
        for given in (spoilt, spoilt[-1:], spoilt[-1]):
            with pytest.raises(ValueError, match=message):
                load_encoder(name).encode(given)


def test_float64_and_strided_frames_work(frames):
    encoder = load_encoder()
    for same in (frames.astype(float), np.asfortranarray(frames), frames.repeat(2, 0)[::2]):
        np.testing.assert_array_equal(encoder.encode(same), encoder.encode(frames))
        np.testing.assert_array_equal(encoder(same[5]), encoder(frames[5:6])[0], strict=True)


@pytest.mark.parametrize(
    ("name", "encoder"),
    [("Embedding-v0", "fca"), ("Embedding-v1", "plain-v1"), ("Embedding-Custom-v0", "plain-v1")],
)
@pytest.mark.filterwarnings("ignore:.*out of date")
def test_each_id_keeps_its_encoder(name, encoder):
    for make in (gym.make, partial(gym.make_vec, num_envs=3)):
        expected = load_encoder(encoder)(make("LanePush-v0").reset(seed=0)[0])
        for given in ({}, {"encoder": None}):
            seen = make(f"LanePush{name}", **given).reset(seed=0)[0]
            np.testing.assert_array_equal(seen, expected)


def test_shipped_files_hold_no_paths_and_fit_the_allowance():
    files = [path for path in SHIPPED.parent.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) <= 40e6
    assert not [path for path in SHIPPED.rglob("*.onnx") if b".py" in path.read_bytes()[:3000]]


@pytest.mark.parametrize("shape", [(2, 2, 24), (1, 1, 24)])
def test_the_embeddings_shape_is_a_setting(shape, frames):
    model = ConvA2E(Architecture(objective="mse", embedding=shape))
    assert model.encode(for_torch(frames[:3])).shape == (3, np.prod(shape))
    assert model(for_torch(frames[:3])).shape == (3, 5, 7, 9)
    with pytest.raises(ValueError, match="smaller than a frame's 315"):
        Architecture(embedding=(3, 3, 35))
    with pytest.raises(ValueError, match=f"larger than the objective's {len(FACT_NAMES)} named"):
        ConvA2E(Architecture(objective="control", embedding=(1, 1, len(FACT_NAMES))))


@pytest.mark.parametrize("facts", [FACT_NAMES[:5], ()])
def test_a_saved_encoder_keeps_the_facts_that_it_was_trained_with(tmp_path, frames, facts):
    objective = Control()
    objective.feature_names = facts
    model = ConvA2E(Architecture(objective="control", refinements=2), objective=objective)
    encoder = save_encoder(model, tmp_path / "other")
    loaded = load_model(encoder)
    assert loaded.objective.feature_names == encoder.feature_names == facts
    np.testing.assert_allclose(
        loaded.encode(for_torch(frames)).detach(), encoder(frames), atol=1e-4
    )
    with pytest.raises(ValueError, match="other facts"):
        loaded.objective.loss(loaded, torch.from_numpy(frames))


class Dimmer(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.gains = nn.Parameter(torch.ones(channels, 1, 1))

    def forward(self, x):
        return x * self.gains


def test_a_researchers_block_learns_and_runs_without_its_class(tmp_path, monkeypatch):
    monkeypatch.setattr("moba_lanepush.data.feeds.POOL_FRAMES", 4000)
    settings = {"updates": 400, "batch_size": 64, "refinements": 2, "progress": False}
    settings["objective"] = "control"
    encoder = train_encoder(tmp_path, Dimmer, scenarios=["lane"], **settings)
    assert measure_encoder(encoder, held_out_frames(1000)["played"]).relative_error < 0.6
    assert train_encoder(tmp_path, Dimmer, scenarios=["lane"], **settings).digest == encoder.digest
    assert (load_model(tmp_path, Dimmer).encoder.blocks[1].attention.gains != 1).any()
    code = "import moba_lanepush as m; print(m.load_encoder('.')(m.generate_frames(2)).shape)"
    assert python(code, cwd=tmp_path).strip() == "(2, 48)"
    with pytest.raises(ValueError, match="factory"):
        load_model(tmp_path)
    monkeypatch.setattr(Dimmer, "forward", lambda self, x: x * self.gains * self.gains.tanh())
    with pytest.raises(FileExistsError, match="computation was"):
        train_encoder(tmp_path, Dimmer, scenarios=["lane"], **settings)
    with pytest.raises(ValueError, match="differs from its saved graph"):
        load_model(tmp_path, Dimmer)


def test_only_unchanged_weights_keep_their_embedding_space(tmp_path, monkeypatch):
    graphs = {name: each for name, each in load_encoder().files.items() if name != WEIGHTS}
    monkeypatch.setattr(export, "_sparse_files", lambda *_: graphs)
    monkeypatch.setattr(export, "graph_bytes", lambda *_: b"")
    model, space = load_model(), load_encoder().embedding_space
    assert save_encoder(model, tmp_path / "copy").embedding_space == space
    model.encoder.superposition.bias.data += 1e-4
    assert save_encoder(model, tmp_path / "tuned").embedding_space != space


def test_a_module_that_holds_a_sparse_encoder_can_be_saved(tmp_path, frames):
    module = nn.Sequential(load_model().encoder, nn.Linear(48, 3))
    expected = module(for_torch(frames)).detach()
    np.testing.assert_allclose(save_encoder(module, tmp_path / "mine")(frames), expected, atol=1e-4)


def test_any_torch_module_can_be_saved(tmp_path, frames):
    module = nn.Sequential(nn.Conv2d(5, 2, 3), nn.Dropout(), nn.Flatten(), nn.Linear(70, 10))
    encoder = save_encoder(module, tmp_path / "mine")
    assert module.training
    np.testing.assert_allclose(
        encoder(frames), module.eval()(for_torch(frames)).detach(), atol=1e-5
    )
    with pytest.raises(ValueError, match="no decoder"):
        encoder.decode(np.zeros(10))
    with pytest.raises(FileExistsError):
        save_encoder(module, tmp_path / "mine")

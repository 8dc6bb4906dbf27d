import numpy as np
import pytest
import torch

from moba_lanepush.agents import evaluate, train_agent
from moba_lanepush.data import feeds
from moba_lanepush.models import checkpoints, load_model, train_encoder, transfer_encoder
from moba_lanepush.models.attention import VARIANTS
from moba_lanepush.models.objectives import OBJECTIVES
from moba_lanepush.study.learning import compare_agents
from moba_lanepush.study.workers import Cores

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
BRIEF = {"batch_size": 64, "device": "cuda", "progress": False}


@pytest.fixture(autouse=True)
def small_pools(monkeypatch):
    monkeypatch.setattr(feeds, "POOL_FRAMES", 1000)


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("variant", VARIANTS)
def test_every_encoder_trains_and_its_graph_agrees_with_the_gpu(
    tmp_path, frames, variant, objective
):
    encoder = train_encoder(tmp_path, variant, objective, updates=3, refinements=2, **BRIEF)
    with torch.no_grad():
        embeddings = load_model(encoder).cuda().embed(torch.from_numpy(frames).cuda())
    np.testing.assert_allclose(encoder.encode(frames), embeddings.cpu(), atol=0.02)


def test_a_stopped_run_resumes(tmp_path, frames, stop_at_save):
    settings = {"updates": 6, "refinements": 2, **BRIEF}
    whole = train_encoder(tmp_path / "whole", **settings)
    stop_at_save(2)
    with pytest.raises(KeyboardInterrupt):
        train_encoder(tmp_path / "stopped", **settings)
    assert (tmp_path / "stopped" / checkpoints.CHECKPOINT).exists()
    resumed = train_encoder(tmp_path / "stopped", **settings)
    np.testing.assert_allclose(resumed.encode(frames), whole.encode(frames), atol=1e-3)


def test_transfer_learns(tmp_path):
    few, more = (
        transfer_encoder(tmp_path / str(count), "pixels", updates=count, **BRIEF).settings
        for count in (1, 200)
    )
    assert more["held_out"]["distance"] < few["held_out"]["distance"] / 2


@pytest.mark.parametrize(
    "options", [{}, {"masks": True}, {"encoder": "raw"}, {"imitate": 20_000}], ids=str
)
def test_ppo_learns(tmp_path, options):
    agent = train_agent(tmp_path, "lane-easy", steps=150_000, device="cuda", **options)
    assert evaluate(agent, episodes=200).win_rate > 0.2


def test_a_study_runs(tmp_path):
    report = compare_agents(tmp_path, ["plain", "cell-cnn"], Cores(2), 4096, 1, device="cuda")
    assert "| `cell-cnn` | 1 |" in report.read_text("utf-8")

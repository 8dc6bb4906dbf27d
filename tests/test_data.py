import json
import shutil
from pathlib import Path

import minari
import numpy as np
import pytest
import torch

from moba_lanepush import generate_frames, load_dataset, load_encoder
from moba_lanepush.data.demonstrations import write_demonstrations
from moba_lanepush.data.feeds import batches, dataset_pools, generated_pools
from moba_lanepush.data.measures import amount_errors, fidelity
from moba_lanepush.data.writing import write_dataset
from moba_lanepush.storage import job_folder


def test_generated_frames_are_centred_on_avatars_and_follow_their_seed(frames):
    assert (frames.shape, frames.dtype) == ((300, 7, 9, 5), np.float32)
    assert set(np.rint(frames[:, 3, 4, 0] * 14)) == {8, 9, 10, 11, 12}
    np.testing.assert_array_equal(generate_frames(100, "scatter", seed=1), frames[:100])
    assert not np.array_equal(generate_frames(300, seed=2), frames)


def test_played_frames_come_from_the_policy():
    keyed = {
        bot: generate_frames(2000, policy=bot)[:, 3, 4, 3].mean() for bot in ("expert", "rush")
    }
    assert keyed["expert"] > 0.5
    assert keyed["rush"] == 0
    still = generate_frames(500, policy=lambda frames: np.zeros(len(frames), int))
    np.testing.assert_array_equal(still, generate_frames(500, policy="idle"))


def test_the_files_have_the_papers_layout(dataset_folder):
    manifest = json.loads((dataset_folder / "manifest.json").read_text())
    assert manifest["format_version"] == 1
    assert [shard["frames"] for shard in manifest["shards"]] == [8000, 8000, 1000]
    assert 6.2 <= manifest["frames"] / manifest["maps"] / 5 <= 6.6
    first, second = (np.load(dataset_folder / s["file"])["frames"] for s in manifest["shards"][:2])
    assert (first.shape, first.dtype) == ((8000, 5, 7, 9), np.float32)
    assert not {frame.tobytes() for frame in first} & {frame.tobytes() for frame in second}


def test_the_bytes_do_not_depend_on_the_workers(dataset_folder, tmp_path):
    write_dataset(tmp_path, 17_000, seed=3, workers=1)
    for path in dataset_folder.iterdir():
        assert (tmp_path / path.name).read_bytes() == path.read_bytes()


def test_a_dataset_serves_indexing_encode_and_a_data_loader(dataset_folder):
    dataset = load_dataset(dataset_folder)
    everything = np.asarray(dataset)
    assert everything.shape == dataset.shape == (17_000, 7, 9, 5)
    for key in (0, -1, slice(7990, 8010), [16_500, 3, 9000]):
        np.testing.assert_array_equal(dataset[key], everything[key])
    encoder, last = load_encoder(), load_dataset(dataset_folder, shards=[2], channels_first=True)
    np.testing.assert_allclose(encoder.encode(last), encoder.encode(everything[16_000:]), atol=1e-5)
    loaded = torch.cat(list(torch.utils.data.DataLoader(last, batch_size=300)))
    np.testing.assert_array_equal(loaded.movedim(1, -1), everything[16_000:])
    with pytest.raises(IndexError):
        dataset[17_000]


def test_a_dataset_keeps_a_bounded_number_of_shards(dataset_folder, monkeypatch):
    monkeypatch.setattr("moba_lanepush.data.shards._CACHED_SHARDS", 1)
    dataset = load_dataset(dataset_folder)
    assert dataset[[0, 8000, 16_000]].any()
    assert len(dataset._cache) == 1


def test_a_resumed_dataset_keeps_whole_shards_and_mends_others(dataset_folder, tmp_path):
    folder = shutil.copytree(dataset_folder, tmp_path / "copy")
    (folder / "manifest.json").unlink()
    (folder / "shard-00002.npz").write_bytes(b"cut short")
    kept = (folder / "shard-00000.npz").stat().st_ino
    write_dataset(folder, 17_000, seed=3)
    assert (folder / "shard-00000.npz").stat().st_ino == kept
    assert load_dataset(folder).manifest == load_dataset(dataset_folder).manifest


def test_nothing_is_overwritten_and_bad_settings_write_nothing(dataset_folder, tmp_path):
    with pytest.raises(FileExistsError, match="seed was 3, now 4"):
        write_dataset(dataset_folder, 17_000, seed=4)
    with pytest.raises(ValueError, match="unknown policy"):
        write_dataset(tmp_path / "new", 10, policy="smart")
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(FileExistsError):
        write_dataset(tmp_path, 10)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
    with pytest.raises(ValueError, match="lanepush dataset"):
        generate_frames(10**10)


def test_two_jobs_cannot_share_a_folder(tmp_path):
    with job_folder(tmp_path, "test", {}), pytest.raises(FileExistsError, match="another process"):
        job_folder(tmp_path, "test", {}).__enter__()


def test_an_epoch_holds_each_frame_once_and_a_feed_resumes(dataset_folder):
    dataset = load_dataset(dataset_folder, shards=[2])
    feed = batches(dataset_pools(dataset, 0), 500, (0, 0))
    (first, place), (second, _) = next(feed), next(feed)
    assert sorted(map(bytes, [*first, *second])) == sorted(map(bytes, dataset[:]))
    np.testing.assert_array_equal(next(batches(dataset_pools(dataset, 0), 500, place))[0], second)


def test_scenarios_restrict_generated_data():
    def has_bases(scenarios):
        return (generated_pools(scenarios, 0)(0)[..., 0] == 1).any()

    assert has_bases(["scatter", "lane"])
    assert not has_bases(["lane"])


def test_the_measures_follow_their_definitions(frames):
    mean = np.broadcast_to(frames.mean(0), frames.shape)
    assert fidelity(frames, mean, frames)[1:] == (pytest.approx(1), 1)
    truth = np.zeros((2, 7, 9, 5), np.float32)
    truth[0, 0, :3, 0] = 0.5
    guess = truth.copy()
    guess[0, 0, 0, 4] = guess[1, 6, 6, 0] = guess[0, 3, 4, 0] = guess[0, 0, 1, 1] = 1
    assert fidelity(truth, guess, guess).exact_objects == 2 / 4


def test_amounts_are_measured_against_each_kinds_median():
    truth = np.zeros((1, 7, 9, 5), np.float32)
    truth[0, 0, :3, :3] = [[0.5, 0.1, 0.2], [0.5, 0.2, 0.4], [0.5, 0.6, 0.6]]  # three creeps
    truth[0, 1, :2, :2] = [[1, 0.5], [1, 1]]  # two bases
    guess = truth.copy()
    guess[0, 0, :3, 1], guess[0, 0, 0, 2] = 0.2, 0.3
    assert amount_errors(truth, guess) == pytest.approx((0.5 / 1, 1, 0.1 / 0.4))


@pytest.mark.parametrize("policy", ["expert", "idle"])
def test_minari_opens_and_replays_demonstrations(policy, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    name = f"lanepush/{policy}-v0"
    write_demonstrations(name, policy, 3, scenario="lane-hard", rules={"key_radius": 3})
    dataset = minari.load_dataset(name)
    assert list(minari.list_local_datasets()) == [name]
    assert dataset.total_episodes == 3
    env = dataset.recover_environment()
    for episode, notes in zip(dataset, dataset.storage.get_episode_metadata(range(3)), strict=True):
        np.testing.assert_array_equal(
            env.reset(seed=int(notes["seed"]))[0], episode.observations[0]
        )
        replayed = zip(*(env.step(action)[:4] for action in episode.actions), strict=True)
        stored = (
            episode.observations[1:],
            episode.rewards,
            episode.terminations,
            episode.truncations,
        )
        for ours, theirs in zip(replayed, stored, strict=True):
            np.testing.assert_array_equal(ours, theirs)
    with pytest.raises(FileExistsError):
        write_demonstrations(name, policy, 1)


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"cut short")])
def test_a_finished_dataset_gets_a_lost_shard_again(dataset_folder, tmp_path, damage):
    folder = shutil.copytree(dataset_folder, tmp_path / "copy")
    damage(folder / "shard-00002.npz")
    write_dataset(folder, 17_000, seed=3)
    np.testing.assert_array_equal(load_dataset(folder, [2]), load_dataset(dataset_folder, [2]))


def test_an_agents_dataset_is_of_its_own_game_and_repeats(tmp_path):
    one, other = (write_dataset(tmp_path / name, 600, policy="ppo-team") for name in "ab")
    assert load_dataset(one).manifest == load_dataset(other).manifest
    assert load_dataset(one).manifest["settings"]["team"]
    assert np.asarray(load_dataset(one))[:, 3, 4, 0].all()  # the dead are left out
    assert (generate_frames(50, policy="ppo-defender")[:, 3, 4, 4] == 1).all()

import pickle

import numpy as np
import pytest
import torch

from moba_lanepush import generate_frames, load_encoder
from moba_lanepush.codebook import ROWS, Codebook
from moba_lanepush.models import load_model
from moba_lanepush.sparse import CHUNK, SUM_WIDTH, CellList


def codebook():
    return Codebook(np.arange(63.0)[:, None])


def check(book, frames):
    """With a cell's health as its code, check the sums; return how many cells were new."""
    if new := book.look_up(frames):
        book.learn(book.cells[:new, 1:2].repeat(SUM_WIDTH, 1))
    expected = frames[..., 1].reshape(-1, 63) @ np.arange(63.0)
    np.testing.assert_allclose(book.sums[: len(frames)].T, [expected] * SUM_WIDTH, rtol=1e-5)
    return new


def full_frames(count, seed=0):
    frames = np.random.default_rng(seed).random((count, 7, 9, 5), np.float32)
    frames[..., 0] = 0.5
    return frames


def test_a_cell_is_coded_once(frames):
    book = codebook()
    assert 0 < check(book, frames[:100]) < np.count_nonzero(frames[:100, ..., 0])
    assert check(book, frames[:100, ::-1, ::-1]) == 0


def test_a_full_codebook_starts_anew():
    book = codebook()
    new = sum(check(book, full_frames(CHUNK, seed)) for seed in [*range(5), 0])
    assert new == 6 * CHUNK * 63 > 2 * ROWS


def test_an_interruption_leaves_no_cell_without_its_code(frames):
    book = codebook()
    check(book, frames[:50])
    assert book.look_up(frames[50:100])
    check(book, frames[:100])


@pytest.mark.parametrize("shape", [(1, SUM_WIDTH), (1000, SUM_WIDTH - 1)])
def test_codes_of_another_shape_are_refused(frames, shape):
    (book := codebook()).look_up(frames[:10])
    with pytest.raises(ValueError, match="code of 96 values"):
        book.learn(np.zeros(shape, np.float32))


def test_more_frames_than_there_is_room_for_are_refused(frames):
    for read in (CellList().fill, codebook().look_up):
        with pytest.raises(ValueError, match="holds 256 frames, not 300"):
            read(frames)


def test_cells_that_differ_in_any_channel_get_their_own_codes():
    seen = np.zeros((7, 7, 9, 5), np.float32)
    seen[:, 3, 4] = seen[:, 2, 2] = [0.5, 0.1, 0.1, 0, 0.5]
    seen[:5, 2, 2] += np.eye(5) / 2
    seen[5, 3, 4, 4] = 1  # the observer's team
    expected = load_model().embed(torch.from_numpy(seen)).detach()
    np.testing.assert_allclose(load_encoder()(seen), expected, atol=1e-4)


def test_an_embedding_does_not_depend_on_what_was_embedded_before():
    encoder, seen = load_encoder(), generate_frames(200, seed=5)

    def forget():
        encoder(full_frames(2 * ROWS // 63))

    forget()
    together, alone = encoder(seen), [encoder(frame) for frame in seen]
    forget()
    np.testing.assert_array_equal([encoder(frame) for frame in seen], alone)
    np.testing.assert_array_equal(encoder(seen), together)


def test_every_copy_of_an_encoder_shares_one_codebook():
    encoders = load_encoder(), load_encoder(), pickle.loads(pickle.dumps(load_encoder()))
    assert len({id(each._encoder.cell_runner) for each in encoders}) == 1

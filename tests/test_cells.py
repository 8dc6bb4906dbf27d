import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from moba_lanepush.engine.bitset import is_empty, load, store
from moba_lanepush.engine.cells import pop, spread, toggle, whole_map
from moba_lanepush.engine.frames import _write
from moba_lanepush.engine.vocabulary import CHANNEL_SCALES, Channel

MAP = {row * 16 + column for row in range(13) for column in range(15)}
SETS = st.sets(st.sampled_from(sorted(MAP)), max_size=12)


@numba.njit
def compute(ones, others):
    words, results = np.zeros((7, 4), np.uint64), []
    for row, members in enumerate((ones, others)):
        for cell in members:
            toggle(words[row], cell)
    one, other = load(words[0]), load(words[1])
    store(words[2], one & other)
    store(words[3], one | other)
    store(words[4], one ^ other)
    store(words[5], one - other)
    store(words[6], spread(one) & whole_map())
    for row in range(7):
        cells = load(words[row])
        while not is_empty(cells):
            cell, cells = pop(cells)
            results.append((row, cell))
    return results


@given(SETS, SETS)
def test_cells_act_as_sets_do_and_come_out_in_reading_order(one, other):
    near = {cell + step for cell in one for step in (0, -16, 16, -1, 1)} & MAP
    expected = one, other, one & other, one | other, one ^ other, one - other, near
    results = compute(np.array([*one], np.int64), np.array([*other], np.int64))
    assert results == [(row, cell) for row, cells in enumerate(expected) for cell in sorted(cells)]


def test_a_channel_holds_exactly_the_quotient_of_every_value():
    cell = np.zeros(len(Channel), np.float32)
    for channel, scale in zip(Channel, CHANNEL_SCALES, strict=True):
        for value in range(int(scale) + 1):
            _write(cell, channel, value)
            assert cell[channel] == np.float32(value / scale)

"""What we take from Numba beyond its documented interface. `test_processes` covers the cache."""

import gc
import re

import numba
import numpy as np
import pytest

from moba_lanepush.jit import entry_kernel, inlined, kernel


@pytest.mark.parametrize("decorator", [kernel, inlined])
def test_a_kernel_compiles_once_for_every_width_and_stays_a_python_function(decorator):
    @decorator
    def double(number):
        return 2 * number

    assert numba.njit(lambda a, b: double(a) + double(b))(np.int8(100), np.int32(1)) == 202
    assert double.compiled.signatures == [(numba.int64,)]
    assert double("ab") == "abab"
    (code,) = double.compiled.inspect_llvm().values()
    assert "cpython" not in code
    assert ("alwaysinline" in code) == (decorator is inlined)


def test_only_an_entry_kernel_is_optimised():
    @inlined
    def double(number):
        return 2 * number

    @kernel
    def quadruple(number):
        return double(double(number))

    entry = numba.njit(lambda number: quadruple(number))
    assert entry(3) == 12
    assert re.search(r"call .*\ddouble", *quadruple.compiled.inspect_llvm().values())
    assert not re.search(r"call .*\ddouble", *entry.inspect_llvm().values())


def test_kernels_count_no_references_and_the_collector_comes_back_after_a_failure():
    @entry_kernel
    def allocate():
        return np.zeros(3).sum()

    with pytest.raises(numba.core.errors.NumbaError, match=r"NRT|returning of array"):
        allocate()
    assert gc.isenabled()

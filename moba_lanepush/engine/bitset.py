"""A set of cells as 256 bits, which kernels hold in one vector register. Numba has no such type."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.imputils import lower_constant
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
    typeof_impl,
)

from moba_lanepush.engine.intrinsics import address_of

WORDS, WORD_BITS = 4, 64
_WORD, _LANE = ir.IntType(WORD_BITS), ir.IntType(32)
_VECTOR, _LANES = ir.VectorType(_WORD, WORDS), ir.VectorType(_LANE, WORDS)
_ZEROS = _VECTOR(None)


class Cells:
    """In kernels, `&`, `|`, `^` and `-` act as they do on sets. Python has only the empty one."""

    __and__: Callable[["Cells", "Cells"], "Cells"]
    __or__: Callable[["Cells", "Cells"], "Cells"]
    __xor__: Callable[["Cells", "Cells"], "Cells"]
    __sub__: Callable[["Cells", "Cells"], "Cells"]


class _CellsType(types.Type):  # type: ignore[misc]
    pass


NO_CELLS, _CELLS = Cells(), _CellsType("Cells")
register_model(_CellsType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
typeof_impl.register(Cells)(lambda value, context: _CELLS)
lower_constant(_CellsType)(lambda context, builder, kind, value: _ZEROS)


def _compile_operator(symbol: Callable[..., Any], build: Callable[..., Any]) -> None:
    def result(one: Any, other: Any) -> Any:
        return _CELLS if one == other == _CELLS else None

    type_callable(symbol)(lambda context: result)
    lower_builtin(symbol, _CellsType, _CellsType)(
        lambda context, builder, signature, arguments: build(builder, *arguments)
    )


_compile_operator(operator.and_, ir.IRBuilder.and_)
_compile_operator(operator.or_, ir.IRBuilder.or_)
_compile_operator(operator.xor, ir.IRBuilder.xor)
_compile_operator(operator.sub, lambda builder, one, other: builder.and_(one, builder.not_(other)))


def _function(result: Any, argument: Any, build: Callable[[Any, Any], Any]) -> Any:
    """Return a function of one argument for kernels, whose instructions `build` writes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return build(builder, *arguments)

    return intrinsic(lambda typing, value: (result(argument), generate))


@intrinsic  # type: ignore[untyped-decorator]
def _load(typing: Any, words: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=8)

    return _CELLS(words), generate


@intrinsic  # type: ignore[untyped-decorator]
def _store(typing: Any, words: Any, cells: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, signature, arguments)
        builder.store(arguments[1], builder.bitcast(address, _VECTOR.as_pointer()), align=8)
        return context.get_dummy_value()

    return types.void(words, _CELLS), generate


def _repeated(builder: Any, word: Any) -> Any:
    vector = builder.insert_element(_ZEROS, word, _LANE(0))
    return builder.shuffle_vector(vector, vector, _LANES(None))


def _words_in_use(builder: Any, cells: Any) -> Any:
    """Return a bit for each word that is not zero."""
    flags = builder.icmp_unsigned("!=", cells, _ZEROS)
    return builder.zext(builder.bitcast(flags, ir.IntType(WORDS)), _WORD)


def _is_empty(builder: Any, cells: Any) -> Any:
    return builder.icmp_unsigned("==", _words_in_use(builder, cells), _WORD(0))


def _first(builder: Any, cells: Any) -> Any:
    is_not_zero = ir.IntType(1)(1)
    word = builder.cttz(_words_in_use(builder, cells), is_not_zero)
    bit = builder.cttz(builder.extract_element(cells, word), is_not_zero)
    return builder.or_(builder.mul(word, _WORD(WORD_BITS)), bit)


def _slid(builder: Any, cells: Any, words: int) -> Any:
    """Move each word up by so many, with zeros coming in."""
    order = [word - words if 0 <= word - words < WORDS else WORDS for word in range(WORDS)]
    return builder.shuffle_vector(cells, _ZEROS, _LANES(order))


def _without_first(builder: Any, cells: Any) -> Any:
    """Taking 1 from the whole number clears its lowest bit, with no wait for `first`."""
    below = _slid(builder, cells, 1)
    below = builder.or_(builder.or_(below, _slid(builder, below, 1)), _slid(builder, cells, 3))
    borrows = builder.sext(builder.icmp_unsigned("==", below, _ZEROS), _VECTOR)
    return builder.and_(cells, builder.add(cells, borrows))


def shifting(bits: int, across_words: bool) -> Callable[[Cells], Cells]:
    """Return a function for kernels that adds this number, under 64 either way, to each cell."""

    def build(builder: Any, cells: Any) -> Any:
        there, back = (builder.shl, builder.lshr) if bits > 0 else (builder.lshr, builder.shl)
        moved = there(cells, _VECTOR([abs(bits)] * WORDS))
        carried = _slid(builder, cells, 1 if bits > 0 else -1) if across_words else _ZEROS
        return builder.or_(moved, back(carried, _VECTOR([WORD_BITS - abs(bits)] * WORDS)))

    shift: Callable[[Cells], Cells] = _function(_CELLS, _CELLS, build)
    return shift


# Games and tables keep a set as an array of words.
load: Callable[[Any], Cells] = _load
store: Callable[[Any, Cells], None] = _store
in_every_word: Callable[[Any], Cells] = _function(_CELLS, types.uint64, _repeated)
is_empty: Callable[[Cells], bool] = _function(types.boolean, _CELLS, _is_empty)
# In reading order, of a set that is not empty.
first: Callable[[Cells], int] = _function(types.int64, _CELLS, _first)
without_first: Callable[[Cells], Cells] = _function(_CELLS, _CELLS, _without_first)

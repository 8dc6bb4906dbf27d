"""The few processor instructions that Numba has no word for."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

CACHE_LINE = 64
_BYTES, _INT = ir.IntType(8).as_pointer(), ir.IntType(32)


def address_of(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Return where an intrinsic's first argument, an array, begins."""
    return context.make_array(signature.args[0])(context, builder, arguments[0]).data


@intrinsic  # type: ignore[untyped-decorator]
def atomic_add(typing: Any, counter: Any, amount: Any) -> Any:
    """Add to `counter[0]`, and return its value before."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, signature, arguments)
        return builder.atomic_rmw("add", address, arguments[1], "acq_rel")

    return types.int64(counter, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def atomic_read(typing: Any, counter: Any) -> Any:
    """Return `counter[0]` as other threads have left it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(address_of(context, builder, signature, arguments), "acquire", 8)

    return types.int64(counter), generate


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def prefetch(typing: Any, data: Any, size: Any) -> Any:
    """Start loading the first `size` bytes of a record or an array; `size` is a constant."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [_BYTES, _INT, _INT, _INT])
        load = builder.module.declare_intrinsic("llvm.prefetch", [_BYTES], kind)
        start = arguments[0]
        if isinstance(data, types.Array):
            start = context.make_array(data)(context, builder, start).data
        first = builder.bitcast(start, _BYTES)
        for offset in range(0, size.literal_value, CACHE_LINE):
            # For reading, into every level, as data.
            builder.call(load, [builder.gep(first, [_INT(offset)]), _INT(0), _INT(3), _INT(1)])
        return context.get_dummy_value()

    return types.void(data, size), generate

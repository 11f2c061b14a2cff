"""Ways for a kernel to steer the compiler to the right instructions.

Each is a plain function, which is what runs when numba's compiler is switched off.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


def _compiled_as(lowering: Callable[..., Any]) -> Callable[[F], F]:
    def replace(plain: F) -> F:
        return plain if config.DISABLE_JIT else cast(F, intrinsic(lowering))  # type: ignore[attr-defined]

    return replace


def _attribute(name: str) -> Callable[..., Any]:
    def mark(context: Any, builder: Any, *_: Any) -> Any:
        builder.function.attributes.discard("alwaysinline")
        builder.function.attributes.add(name)
        return context.get_dummy_value()

    return lambda _: (types.none(), mark)


def _select(typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    def select(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    kind = typing.unify_types(if_true, if_false)
    return kind(condition, kind, kind), select


def _prefetch(typing: Any, items: Any, position: Any) -> Any:
    def call(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        first = context.make_array(items)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(first, arguments[1:]), cgutils.voidptr_t)
        options = [cgutils.int32_t(n) for n in (0, 3, 1)]  # to read, into all caches, as data
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(function, [address, *options])
        return context.get_dummy_value()

    return types.none(items, types.int64), call


def _count_zeros(_: Any, bits: Any) -> Any:
    def call(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.uint64), call


@_compiled_as(_attribute("noinline"))
def noinline() -> None:
    """Never inline the calling kernel: its loop would have to share the registers."""


@_compiled_as(_attribute("optsize"))
def nounroll() -> None:
    """Unroll no loop of the calling kernel: for a few steps, that costs more than it saves."""


@_compiled_as(_select)
def choose(condition: bool, if_true: T, if_false: T) -> T:
    """A conditional expression that never becomes a branch, which could be mispredicted."""
    return if_true if condition else if_false


@_compiled_as(_prefetch)
def prefetch(items: Any, position: int) -> None:
    """Start to load `items.flat[position]` into the cache. Any position is safe."""


@_compiled_as(_count_zeros)
def lowest_bit(bits: int) -> int:
    """Return the position of the lowest bit that is set."""
    return (int(bits) & -int(bits)).bit_length() - 1

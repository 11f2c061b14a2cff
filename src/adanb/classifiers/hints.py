"""What a kernel can tell the compiler. No hint changes a result."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

T = TypeVar("T")


def _attribute(name: str) -> Callable[[], None]:
    def mark(context: Any, builder: Any, *_: Any) -> Any:
        builder.function.attributes.discard("alwaysinline")
        builder.function.attributes.add(name)
        return context.get_dummy_value()

    return cast(Callable[[], None], intrinsic(lambda _: (types.none(), mark)))


# Inlined into a large kernel, a hot loop would have to share the registers with it.
keep_apart = _attribute("noinline")
# Unrolling a loop of two or three steps costs more than it saves.
keep_rolled = _attribute("optsize")

if TYPE_CHECKING:

    def choose(condition: bool, if_true: T, if_false: T) -> T: ...
    def prefetch(items: Any, position: int) -> None: ...

else:

    @intrinsic
    def choose(typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
        """A conditional expression that never becomes a branch, which could be mispredicted."""

        def select(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
            chosen = builder.select(*arguments)
            chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
            return chosen

        kind = typing.unify_types(if_true, if_false)
        return kind(condition, kind, kind), select

    @intrinsic
    def prefetch(typing: Any, items: Any, position: Any) -> Any:
        """Start to load `items[position]` into the cache. Any position is safe."""

        def call(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            first = context.make_array(items)(context, builder, arguments[0]).data
            address = builder.bitcast(builder.gep(first, arguments[1:]), cgutils.voidptr_t)
            options = [cgutils.int32_t(n) for n in (0, 3, 1)]  # to read, from all caches, as data
            kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
            function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
            builder.call(function, [address, *options])
            return context.get_dummy_value()

        return types.none(items, types.int64), call

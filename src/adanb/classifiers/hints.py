"""What a kernel can tell the compiler. No hint changes a result."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from numba import types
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

"""Functions that only kernels call.

numba would optimise each of them and turn it into machine code, and then do both again within
every caller, up to the kernel. Here that happens once, in the kernel.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from numba import types
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin


class _LinkedLibrary(JITCodeLibrary):
    """Code that is never run but as a part of its callers."""

    def _optimize_functions(self, ll_module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def register_inner(function: Callable[..., Any], options: dict[str, Any]) -> None:
    """Let kernels call `function`, compiled with these of `numba.njit`'s options."""

    @cache
    def compiled(arguments: tuple[Any, ...]) -> Any:
        flags: Any = compiler.Flags()
        context = cpu_target.target_context
        cpu_target.options.parse_as_flags(flags, {"nopython": True, **options})
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        library = _LinkedLibrary(context.codegen(), function.__qualname__)
        return compiler.compile_extra(
            cpu_target.typing_context, context, function, arguments, None, flags, {}, library
        )

    class Template(AbstractTemplate):
        key = function

        def generic(self, arguments: tuple[Any, ...], _: Any) -> Any:
            return compiled(tuple(map(types.unliteral, arguments))).signature

    infer_global(function, types.Function(Template))

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = compiled(signature.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, values)

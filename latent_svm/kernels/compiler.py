"""numba's compiler, spared the work that kernels do not need.

Left alone, numba optimises each function, makes its machine code and wraps it for Python and for C.
It then optimises it again inside each caller. Here a function that a kernel calls, be it another
kernel or one of numba's own, stops at LLVM's intermediate code. Only the kernel that Python called
is optimised, once, with all that it calls. Code that no kernel calls is compiled as numba likes.
"""

import gc
import operator
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba import types
from numba.core.codegen import JITCodeLibrary, RuntimeLinker
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import ForceLiteralArg, TypingError
from numba.core.event import install_recorder
from numba.core.registry import CPUDispatcher
from numba.core.targetconfig import ConfigStack
from numba.extending import is_jitted

from latent_svm.kernels.cache import KernelCache

_WRAPPERS, _ENVIRONMENT = ("_ZN7cpython", "cfunc."), "_ZN08NumbaEnv"  # as numba names them

# The meaning of these does not depend on a kernel's options.
_PLAIN = {*filter(callable, vars(operator).values()), abs, bool, int, len, max, min, range}
_PLAIN |= {np.empty, np.zeros}

_signatures: dict[Any, Any] = {}
_here = threading.local()  # `compiling` is set while this thread compiles a kernel


class _Entry(CPUDispatcher):  # type: ignore[misc]
    """A function that is called from outside compiled code, and so needs machine code."""

    def enable_caching(self) -> None:
        with suppress(RuntimeError):  # no folder can be written to
            self._cache = KernelCache(self)

    def compile(self, sig: Any) -> Any:
        with global_compiler_lock, _sparing_work(self.targetctx):
            return super().compile(sig)


class Kernel(_Entry):
    """A compiled function. Its forms for Python, for kernels and for C are each made on demand."""

    @property
    def _numba_type_(self) -> Any:
        return types.Dispatcher(self._for_kernels if hasattr(_here, "compiling") else self)

    @cached_property
    def _for_kernels(self) -> Any:
        return _Callee(self.py_func, self.locals, self.targetoptions | {"no_cpython_wrapper": True})

    @cached_property
    def _for_c(self) -> Any:
        options = self.targetoptions | {"no_cpython_wrapper": True, "no_cfunc_wrapper": False}
        entry = _Entry(self.py_func, self.locals, options)
        if isinstance(self._cache, KernelCache):
            entry.enable_caching()
        return entry

    def get_compile_result(self, sig: Any) -> Any:
        """Compile the form that is called by its address."""
        self._for_c.compile(sig)
        return self._for_c.overloads[tuple(sig.args)]


def address_of(function: Any, form: Any) -> Any:
    """Compile any function with the signature `form`, as an argument that a kernel can call."""
    compiled = function if is_jitted(function) else numba.njit(function)
    compiled = compiled._for_c if isinstance(compiled, Kernel) else compiled
    compiled.compile(form)
    address = types.CompileResultWAP(compiled.overloads[form.args])
    address._numba_type_ = types.FunctionType(form)  # spares working it out at each call
    return address


@contextmanager
def recording_compiles() -> Iterator[list[str]]:
    """Fill a list, when the block ends, with the name of each kernel that the block compiled."""
    names: list[str] = []
    with install_recorder("numba:compile") as recorder:
        yield names
    started = (event.data["dispatcher"] for _, event in recorder.buffer if event.is_start)
    names += [f"{d.__module__}.{d.__qualname__}" for d in started if isinstance(d, _Entry)]


class _Callee(CPUDispatcher):  # type: ignore[misc]
    """The form of a kernel that kernels call. numba would compile it again for each constant."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        general = [_general(kind) for kind in args], {name: _general(kws[name]) for name in kws}
        with suppress(TypingError, ForceLiteralArg):  # it may need to know the constant
            return super().get_call_template(*general)
        return super().get_call_template(args, kws)


def _general(kind: Any) -> Any:
    is_constant = isinstance(kind, types.IntegerLiteral | types.BooleanLiteral)
    return kind.literal_type if is_constant else kind


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """A function's LLVM code. It becomes machine code only if that is asked for."""

    _is_deferred = False

    def _optimize_functions(self, module: Any) -> None:
        """Only tidy up, and drop needless counting of references. The kernel is optimised later."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes = llvm.create_new_function_pass_manager()
                passes.add_sroa_pass()
                passes.add_instruction_combine_pass()
                passes.add_simplify_cfg_pass()
                passes.add_refprune_pass()
                passes.run(function, self._codegen._pass_builder())

    def finalize(self) -> None:
        module = self._final_module  # what it calls is not linked in yet
        self._is_deferred = not any(f.name.startswith(_WRAPPERS) for f in module.functions)
        self._environments = [str(v) for v in module.global_variables if _ENVIRONMENT in v.name]
        super().finalize()

    def _optimize_final_module(self) -> None:
        variables = self._final_module.global_variables
        if any(variable.name.startswith(RuntimeLinker.PREFIX) for variable in variables):
            self._is_deferred = False  # functions that call each other need each other's address
        if not self._is_deferred:
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        if not self._is_deferred:
            super()._finalize_final_module()
            return
        # numba is about to store the function's Python environment, which needs an address.
        variables = llvm.parse_assembly("\n".join(self._environments))
        variables.triple = self._final_module.triple
        self._codegen._add_module(variables)
        self._finalized = True

    def _make_machine_code(self) -> None:
        if self._is_deferred:
            self._is_deferred, self._shared_module = False, None
            super()._optimize_final_module()
            super()._finalize_final_module()

    def get_pointer_to_function(self, name: str) -> Any:
        self._ensure_finalized()
        if self._is_deferred and any(f.name == name for f in self._final_module.functions):
            self._make_machine_code()
        return super().get_pointer_to_function(name)

    def serialize_using_object_code(self) -> Any:
        self._make_machine_code()
        return super().serialize_using_object_code()


def _remembering(resolve: Any) -> Any:
    """Work out the type of a plain operation once. numba tries dozens of forms each time."""

    def remembered(function: Any, args: Any, kws: Any) -> Any:
        plain = function.typing_key if isinstance(function, types.Function) else function
        if kws or plain not in _PLAIN:
            return resolve(function, args, kws)
        key = function, tuple(args), ConfigStack.top_or_none().nrt
        if _signatures.get(key) is None:
            _signatures[key] = resolve(function, args, kws)
        return _signatures[key]

    return remembered


@contextmanager
def _sparing_work(context: Any) -> Iterator[None]:
    """Change how numba compiles, for as long as the caller holds its lock."""
    if hasattr(_here, "compiling"):
        yield
        return
    context.refresh()  # this compiles numba's runtime, which must be machine code
    codegen, typing, collects = context.codegen(), context.typing_context, gc.isenabled()
    try:
        _here.compiling, codegen._library_class = True, _Library
        typing.resolve_function_type = _remembering(typing.resolve_function_type)
        gc.disable()  # the compiler makes millions of objects, and frees few
        yield
    finally:
        vars(_here).pop("compiling", None)
        vars(codegen).pop("_library_class", None)
        vars(typing).pop("resolve_function_type", None)
        if collects:
            gc.enable()

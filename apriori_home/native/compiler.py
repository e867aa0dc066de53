"""Compiles the kernels to one object file. The loader runs this in a process of its own."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from llvmlite import binding as llvm
from llvmlite import ir

from apriori_home.native.language import INT64, call_llvm
from apriori_home.native.loader import KERNEL_PACKAGE, SYMBOL_PREFIX, target_machine


def _callable_from_c(entry: Any) -> str:
    """A plain C function around an entry, which takes 64-bit words and returns one."""
    (compiled,) = entry.overloads.values()
    convention, signature = compiled.target_context.call_conv, compiled.signature
    module = ir.Module()
    inner_type = convention.get_function_type(signature.return_type, signature.args)
    inner = ir.Function(module, inner_type, compiled.fndesc.mangled_name)
    outer = ir.Function(module, ir.FunctionType(INT64, inner_type.args[2:]), SYMBOL_PREFIX + entry.__name__)
    builder = ir.IRBuilder(outer.append_basic_block())
    status, result = convention.call_function(
        builder, inner, signature.return_type, signature.args, outer.args
    )
    with builder.if_then(status.is_error):
        call_llvm(builder, "llvm.trap", ir.VoidType())
    builder.ret(result)
    return str(module)


def _symbols(module: Any) -> list[Any]:
    return [*module.functions, *module.global_variables]


def compile_kernels() -> bytes:
    """Numba turns each kernel into LLVM code; that is then linked, and optimised once as a whole."""
    machine = target_machine()
    module = llvm.parse_assembly("")
    for entry in import_module(f"{KERNEL_PACKAGE}.entries").ENTRIES:
        module.link_in(llvm.parse_assembly(_callable_from_c(entry)))
        module.link_in(llvm.parse_assembly(entry.inspect_llvm(entry.signatures[0])))
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    for symbol in _symbols(module):
        if not (symbol.is_declaration or symbol.name.startswith(SYMBOL_PREFIX)):
            symbol.linkage = "internal"
    # Most loops here run a few times, and each unrolled remainder would be one more branch to mispredict.
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_unrolling = tuning.loop_vectorization = tuning.loop_interleaving = False
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    outside = [s.name for s in _symbols(module) if s.is_declaration and not s.name.startswith("llvm.")]
    if outside:
        raise RuntimeError(f"a kernel depends on {outside}, which the loader does not provide")
    return bytes(machine.emit_object(module))


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(compile_kernels())

"""Compiles the kernels to one object file for each kind of processor. This runs in a process of its own."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from llvmlite import binding as llvm
from llvmlite import ir

from apriori_home.native import packing
from apriori_home.native.jit import THIS_PROCESSOR, native_target, target_machine, this_processor
from apriori_home.native.language import INT64, call_llvm
from apriori_home.native.levels import levels
from apriori_home.native.names import SYMBOL_PREFIX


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


def _linked_kernels(package: str) -> Any:
    """Numba turns each kernel into LLVM code, which is still the same for every processor."""
    module = llvm.parse_assembly("")
    for entry in import_module(f"{package}.entries").ENTRIES:
        module.link_in(llvm.parse_assembly(_callable_from_c(entry)))
        module.link_in(llvm.parse_assembly(entry.inspect_llvm(entry.signatures[0])))
    for symbol in _symbols(module):
        if not (symbol.is_declaration or symbol.name.startswith(SYMBOL_PREFIX)):
            symbol.linkage = "internal"
        elif sys.platform == "win32" and not symbol.is_declaration:
            symbol.storage_class = "dllexport"
    return module


def _machine(name: str) -> tuple[Any, str, str]:
    """With the processor's name and features."""
    if name == THIS_PROCESSOR:
        return target_machine(), *this_processor()
    ((processor, features),) = (level[1:3] for level in levels() if level.name == name)
    machine = native_target().create_target_machine(
        processor, features, opt=3, reloc="pic", codemodel="small"
    )
    return machine, processor, features


def _machine_code(module: Any, machine: Any, processor: str, features: str) -> bytes:
    if packing.INTRINSIC in (function.name for function in module.functions):
        module.get_function(packing.INTRINSIC).name = packing.NAME
        module.link_in(llvm.parse_assembly(packing.body_for(processor, features)))
        module.get_function(packing.NAME).linkage = "internal"
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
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
    package, folder, *names = sys.argv[1:]
    linked = _linked_kernels(package)
    for name in names:
        Path(folder, f"{name}.o").write_bytes(_machine_code(linked.clone(), *_machine(name)))

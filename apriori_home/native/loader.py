"""Loads the compiled kernels, compiling them first if this install and processor have not done so yet.

Importing numba and reading its cache takes most of a second, which every command and every workunit would
pay. Loading an object file through llvmlite takes a tenth of that.
"""

import ctypes
import hashlib
import logging
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import llvmlite
from llvmlite import binding as llvm

from apriori_home.errors import AprioriError
from apriori_home.native.structs import as_word

KERNEL_PACKAGE = "apriori_home.mining.kernels"
SYMBOL_PREFIX = "apriori_"

Callback = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)

_loading = threading.Lock()


class Kernels:
    """The kernel package's entries, as methods that take integers, arrays and structs, and free the GIL."""

    def __init__(self, machine_code: bytes) -> None:
        # LLVM turns some loops into calls of these.
        for name, function in [
            ("memset", ctypes.memset),
            ("memcpy", ctypes.memmove),
            ("memmove", ctypes.memmove),
        ]:
            llvm.add_symbol(name, ctypes.cast(function, ctypes.c_void_p).value)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(machine_code))
        self._engine.finalize_object()

    def __getattr__(self, name: str) -> Callable[..., int]:
        address = self._engine.get_function_address(SYMBOL_PREFIX + name)
        if not address:
            raise AttributeError(name)

        def call(*arguments: Any) -> int:
            prototype = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * len(arguments))
            return int(prototype(address)(*map(as_word, arguments)))

        setattr(self, name, call)
        return call


def kernels() -> Kernels:
    with _loading:
        return _load()


def _processor() -> tuple[str, str]:
    """This processor's name and features; APRIORI_CPU names another to compile for, such as x86-64-v3."""
    if name := os.environ.get("APRIORI_CPU"):
        return name, ""
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def target_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    name, features = _processor()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(cpu=name, features=features, opt=3, codemodel="jitdefault", jit=True)


def cache_file() -> Path:
    """Where the machine code for these sources and this processor is, or will be, kept."""
    key = hashlib.sha256(repr((llvmlite.__version__, llvm.get_process_triple(), _processor())).encode())
    for package in (__package__, KERNEL_PACKAGE):
        for source in sorted(resources.files(package).iterdir(), key=lambda source: source.name):
            if source.name.endswith(".py"):
                key.update(source.read_bytes())
    name = f"kernels-{key.hexdigest()[:24]}.bin"
    if folder := os.environ.get("APRIORI_CACHE"):
        return Path(folder, name)
    beside_source = Path(__file__).parent / "__pycache__" / name
    if beside_source.exists() or os.access(Path(__file__).parent, os.W_OK):
        return beside_source
    from platformdirs import user_cache_path

    return user_cache_path("apriori-home") / name


@cache
def _load() -> Kernels:
    """The file is a SHA-256 and then the code: a damaged copy is compiled again, never run."""
    path = cache_file()
    stored = path.read_bytes() if path.exists() else b""
    if hashlib.sha256(stored[32:]).digest() == stored[:32]:
        return Kernels(stored[32:])
    logging.getLogger("apriori_home").warning("Compiling the engine for this processor, once (about 15 s).")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            fresh = Path(folder, path.name)
            code = _compile(fresh)
            fresh.write_bytes(hashlib.sha256(code).digest() + code)
            fresh.replace(path)
    except OSError as error:
        raise AprioriError(
            f"cannot keep the compiled engine ({error}); set APRIORI_CACHE to a folder"
        ) from error
    return Kernels(code)


def _compile(output: Path) -> bytes:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    environment = {**inherited, "NUMBA_OPT": "0", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    command = [sys.executable, "-P", "-m", f"{__package__}.compiler", str(output)]
    compiler = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if compiler.returncode:
        raise AprioriError(f"compiling the engine failed; check that numba works here:\n{compiler.stderr}")
    return output.read_bytes()

"""Machine code for this very processor, compiled once for each install and then kept in a file.

Importing numba and reading its cache takes most of a second, which every command would pay. Loading an
object file through llvmlite takes a tenth of that.
"""

import ctypes
import hashlib
import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import llvmlite
from llvmlite import binding as llvm

from apriori_home.errors import AprioriError
from apriori_home.native.names import ENGINE

THIS_PROCESSOR = "host"


def load_for_this_processor(package: str) -> Callable[[str], int]:
    """Returns the function that finds a symbol's address."""
    # LLVM turns some loops into calls of these.
    for name, function in [
        ("memset", ctypes.memset),
        ("memcpy", ctypes.memmove),
        ("memmove", ctypes.memmove),
    ]:
        llvm.add_symbol(name, ctypes.cast(function, ctypes.c_void_p).value)
    path = cache_file(package)
    code = _stored(path) or _compile_into(path, package)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine.get_function_address  # type: ignore[no-any-return]


def native_target() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(llvm.get_process_triple())


def target_machine() -> Any:
    name, features = this_processor()
    return native_target().create_target_machine(name, features, opt=3, codemodel="jitdefault", jit=True)


def source_key(package: str = ENGINE) -> str:
    """Changes whenever the machine code for some processor could."""
    key = hashlib.sha256(repr((llvmlite.__version__, llvm.get_process_triple())).encode())
    for used in dict.fromkeys([__package__, ENGINE, package]):
        for source in sorted(resources.files(used).iterdir(), key=lambda source: source.name):
            if source.name.endswith(".py"):
                key.update(source.read_bytes())
    return key.hexdigest()[:24]


def cache_file(package: str = ENGINE) -> Path:
    """Where the machine code for these sources and this processor is, or will be, kept."""
    owner = hashlib.sha256(repr((__file__, sys.prefix, package, this_processor())).encode()).hexdigest()[:12]
    name = f"kernels-{owner}.{source_key(package)}"
    if folder := os.environ.get("APRIORI_CACHE"):
        return Path(folder, name)
    beside_source = Path(__file__).parent / "__pycache__" / name
    if beside_source.exists() or os.access(Path(__file__).parent, os.W_OK):
        return beside_source
    from platformdirs import user_cache_path

    return user_cache_path("apriori-home") / name


def compile_objects(folder: Path, *names: str, package: str = ENGINE) -> None:
    """Writes an object file for each name, which is a level's or THIS_PROCESSOR."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    environment = {**inherited, "NUMBA_OPT": "0", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    command = [sys.executable, "-P", "-m", f"{__package__}.compiler", package, str(folder), *names]
    compiler = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if compiler.returncode:
        raise AprioriError(f"compiling the engine failed; check that numba works here:\n{compiler.stderr}")


def this_processor() -> tuple[str, str]:
    """This processor's name and features; APRIORI_CPU names another to compile for, such as x86-64-v3."""
    if name := os.environ.get("APRIORI_CPU"):
        return name, ""
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def _stored(path: Path) -> bytes | None:
    """The file is a SHA-256 and then the code: a damaged copy is compiled again, never run."""
    with suppress(FileNotFoundError, NotADirectoryError):
        stored = path.read_bytes()
        if hashlib.sha256(stored[32:]).digest() == stored[:32]:
            return stored[32:]
    return None


def _compile_into(path: Path, package: str) -> bytes:
    from filelock import FileLock

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f"{path.stem}-lock")):
            return _stored(path) or _replace(path, package)
    except OSError as error:
        raise AprioriError(
            f"cannot keep the compiled engine ({error}); set APRIORI_CACHE to a folder"
        ) from error


@cache
def _announce_once() -> None:
    logging.getLogger("apriori_home").warning("Compiling for this processor, once (about 20 s).")


def _replace(path: Path, package: str) -> bytes:
    _announce_once()
    with tempfile.TemporaryDirectory() as folder:
        compile_objects(Path(folder), THIS_PROCESSOR, package=package)
        code = Path(folder, f"{THIS_PROCESSOR}.o").read_bytes()
    # Other installs and processors may share the folder, and their files have other stems.
    for stale in path.parent.glob(f"{path.stem}.*"):
        stale.unlink()
    # Whoever reads it half written finds the hash wrong, and waits for the lock.
    path.write_bytes(hashlib.sha256(code).digest() + code)
    return code

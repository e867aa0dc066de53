"""The large archive: Python and numpy, and in the CUDA version CuPy and NVIDIA's compiler as well."""

import logging
import re
import shutil
from pathlib import Path

from apriori_client.bundle.sources import read_source
from apriori_client.bundle.steps import archive, built_file, cached, run
from apriori_client.bundle.systems import NUMPY, OLDEST_GLIBC, System
from apriori_client.bundle.tools import precompile, tools
from apriori_home.errors import AprioriError

_CUDA_WHEELS = ("cupy-cuda12x==14.2.0", "nvidia-cuda-nvrtc-cu12==12.9.86")
_UNUSED_IN_PYTHON = shutil.ignore_patterns(
    *("__pycache__", "config-*", "site-packages", "test", "_test*", "_xx*", "xx*", "_ctypes_test*"),
    *("ensurepip", "idlelib", "lib2to3", "pydoc_data", "*tkinter*", "turtle*", "venv"),
    # These need libraries that are left out. Without OpenSSL, hashlib uses Python's own code.
    *("_bz2.*", "_crypt.*", "_curses*", "_hashlib.*", "_lzma.*", "*sqlite3*", "_ssl.*", "_uuid.*"),
    *("nis.*", "readline.*"),
)
_UNUSED_IN_WHEELS = (
    *("bin", "numpy/**/tests", "numpy/f2py", "numpy/_core/include", "**/*.pyi", "**/*.a", "*/RECORD"),
    # CuPy loads without its sorting, and our kernels include no header.
    *("cupy/cuda/thrust.*", "cupy/_core/include", "nvidia/**/*.alt.*"),
)
_LICENSED = ("python", "libffi", "libzlib", "libexpat")


def runtime_archive(system: System, *, cuda: bool) -> Path:
    kind, wheels = ("cuda", (NUMPY, *_CUDA_WHEELS)) if cuda else ("python", (NUMPY,))
    recipe = [read_source(Path(__file__).with_name(name)) for name in ("runtime.py", "steps.py", "tools.py")]
    folder = cached(kind, (system, wheels, recipe), lambda folder: _build(system, wheels, folder, kind))
    return built_file(folder, kind)


def _build(system: System, wheels: tuple[str, ...], folder: Path, kind: str) -> None:
    logging.getLogger("apriori_home").warning("Fetching and packing %s for volunteers, once.", kind)
    tree = folder / "tree"
    _copy_python(system, tree)
    _add_wheels(system, wheels, tree / system.standard_library / "site-packages")
    if system.binutils:
        binutils = f"{tools(system)}/{system.binutils}"
        _strip(binutils, system, tree)
        _require_old_glibc(binutils, tree)
    precompile(system, tree)
    trial = "import ctypes, numpy" + ("; import cupy; cupy.cuda.nvrtc.getVersion()" if kind == "cuda" else "")
    run("start Python", "report this", tree / system.python, "-I", "-B", "-c", trial)
    archive(tree, folder, kind)


def _copy_python(system: System, tree: Path) -> None:
    source = tools(system)
    shutil.copytree(
        source / system.standard_library, tree / system.standard_library, ignore=_UNUSED_IN_PYTHON
    )
    (tree / system.python).parent.mkdir(exist_ok=True)
    shutil.copy(source / system.python, tree / system.python)
    for library in (path for pattern in system.libraries for path in source.glob(pattern)):
        if not _UNUSED_IN_PYTHON(library.parent, [library.name]):
            shutil.copy(library, tree / system.library_folder)
    for name in _LICENSED:
        for licenses in (source.parent / "packages").glob(f"{name}-[0-9]*/info/licenses"):
            shutil.copytree(licenses, tree / "licenses" / name, dirs_exist_ok=True)


def _add_wheels(system: System, wheels: tuple[str, ...], folder: Path) -> None:
    pip = (tools(system) / system.python, "-I", "-m", "pip", "install", "--quiet", "--no-compile")
    options = ("--only-binary", ":all:", "--platform", system.wheel_tag, "--target", folder)
    run("fetch wheels", "check that pip reaches its index", *pip, *options, *wheels)
    for path in [path for pattern in _UNUSED_IN_WHEELS for path in folder.glob(pattern)]:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _strip(binutils: str, system: System, tree: Path) -> None:
    """Not numpy: its libraries were patched in a way that strip is known to break."""
    library = tree / system.standard_library
    modules = [*library.glob("lib-dynload/*.so"), *library.glob("site-packages/cupy*/**/*.so")]
    run("strip Python", "report this", f"{binutils}strip", tree / system.python, *modules)


def _require_old_glibc(binutils: str, tree: Path) -> None:
    binaries = [*tree.glob("bin/*"), *tree.rglob("*.so"), *tree.rglob("*.so.*")]
    listing = run("read symbol versions", "report this", f"{binutils}readelf", "--version-info", *binaries)
    newest = max(re.findall(r"GLIBC_([\d.]+)", listing), key=_as_numbers)
    if _as_numbers(newest) > _as_numbers(OLDEST_GLIBC):
        raise AprioriError(f"the volunteers' app would need glibc {newest}, not {OLDEST_GLIBC}; report this")


def _as_numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]

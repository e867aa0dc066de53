"""What differs between the systems that a bundle is built on, and for."""

import platform
from dataclasses import dataclass

from apriori_home.errors import AprioriError
from apriori_home.grid.apps import LINUX, MACOS, WINDOWS

PYTHON = "3.12"
# The last one with wheels for OLDEST_GLIBC, and for processors without SSE4.
NUMPY = "numpy==2.2.6"
OLDEST_GLIBC = "2.17"


@dataclass(frozen=True)
class System:
    """Paths and patterns are relative to a conda environment."""

    platform: str
    wheel_tag: str
    python: str
    standard_library: str
    libraries: tuple[str, ...]
    library_folder: str
    launcher: str
    link: tuple[str, ...]
    build_packages: tuple[str, ...] = ()
    binutils: str | None = None


_SYSTEMS = {
    ("Linux", "x86_64"): System(
        LINUX,
        "manylinux2014_x86_64",
        f"bin/python{PYTHON}",
        f"lib/python{PYTHON}",
        ("lib/libffi.so.?", "lib/libz.so.?", "lib/libexpat.so.?"),
        "lib",
        "launcher.sh",
        ("{tools}/bin/x86_64-conda-linux-gnu-ld", "-shared", "-z", "noexecstack", "-o", "{library}"),
        ("binutils_impl_linux-64",),
        "bin/x86_64-conda-linux-gnu-",
    ),
    ("Windows", "AMD64"): System(
        WINDOWS,
        "win_amd64",
        "python.exe",
        "Lib",
        ("*.dll", "DLLs/*.pyd", "Library/bin/ffi*.dll", "Library/bin/zlib.dll", "Library/bin/libexpat.dll"),
        ".",
        "launcher.cmd",
        ("clang", "-shared", "-o", "{library}"),
    ),
    ("Darwin", "arm64"): System(
        MACOS,
        "macosx_11_0_arm64",
        f"bin/python{PYTHON}",
        f"lib/python{PYTHON}",
        ("lib/libffi.?.dylib", "lib/libz.?.dylib", "lib/libexpat.?.dylib"),
        "lib",
        "launcher.sh",
        ("cc", "-shared", "-mmacosx-version-min=11.0", "-o", "{library}"),
    ),
}


def this_system() -> System:
    name = platform.system(), platform.machine()
    if name not in _SYSTEMS:
        raise AprioriError(
            f"the volunteers' app cannot be built on {' '.join(name)}; run `app build` on Linux x86_64"
        )
    return _SYSTEMS[name]

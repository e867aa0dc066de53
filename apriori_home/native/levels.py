"""The kinds of processor for which the volunteers' bundle holds machine code."""

import platform
import sys
from importlib import import_module
from typing import NamedTuple


class Level(NamedTuple):
    name: str
    llvm_cpu: str
    llvm_features: str = ""
    needs: tuple[str, ...] = ()  # as numpy names them

    @property
    def library(self) -> str:
        return self.name + {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so")


_AVX2 = ("AVX2", "FMA3", "F16C")
_X86_LEVELS = (
    Level("avx512", "x86-64-v4", "+avx512vpopcntdq", (*_AVX2, "AVX512_SKX", "AVX512VPOPCNTDQ")),
    Level("avx2", "x86-64-v3", needs=_AVX2),
    Level("sse4", "x86-64-v2", needs=("SSE42", "POPCNT")),
    Level("sse2", "x86-64"),
)


def levels() -> tuple[Level, ...]:
    """For this machine's architecture, the fastest first. The last runs everywhere."""
    return _X86_LEVELS if platform.machine().lower() in ("x86_64", "amd64") else (Level("neon", "generic"),)


def best_level() -> Level:
    # Numpy has asked both the processor and the system. The name is private, but the bundle pins numpy.
    features = import_module("numpy._core._multiarray_umath").__cpu_features__
    return next(level for level in levels() if all(features[name] for name in level.needs))

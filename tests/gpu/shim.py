"""A card that runs the kernels' own source on the CPU, under the real host code."""

import ctypes
import os
import random
import shutil
import subprocess
import tempfile
import threading
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from apriori_home.mining.gpu.source import cuda_source

LAUNCHER = """
extern "C" int launch(void (*kernel)(Plan), const void* plan, int n_blocks, uint64_t seed) {
    return launch_with(kernel, plan, n_blocks, seed);
}
"""
# Fortified longjmp refuses to change stacks. A misaligned load, which a card does not forgive, traps.
FLAGS = (
    "-std=c++17 -O1 -march=native -shared -fPIC -fno-strict-aliasing -U_FORTIFY_SOURCE -fcf-protection=none"
)
CHECKS = "-fsanitize=alignment,bounds,shift,integer-divide-by-zero -fsanitize-undefined-trap-on-error"
OUTCOMES = ["fine", "threads wait for ever", "threads met at different calls", "a mask left lanes out"]
GUARD_BYTES = 1 << 12
RUBBISH = 0xA5

# The fibers are global.
_one_launch = threading.Lock()


@cache
def compiled(source):
    if not shutil.which("g++"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the CPU shim needs g++")
    with tempfile.TemporaryDirectory() as folder:
        library, header = Path(folder, "kernels.so"), Path(__file__).with_name("shim.h")
        command = ["g++", *FLAGS.split(), *CHECKS.split(), "-include", header, "-o", library, "-xc++", "-"]
        subprocess.run(command, input=source + LAUNCHER, text=True, check=True)
        return ctypes.CDLL(str(library))


class ShimCard:
    name = "the CPU shim"
    multiprocessors = 1

    def __init__(self, n_bytes=1 << 26, seed=0, most_blocks=2, source=None):
        self._library = compiled(source or cuda_source())
        self._n_bytes, self._most_blocks = n_bytes, most_blocks
        self._random = random.Random(seed)
        self.blocks, self.launches = {}, Counter()

    def free_bytes(self):
        return self._n_bytes - sum(map(len, self.blocks.values()))

    def allocate(self, n_bytes):
        memory = np.full(n_bytes + 2 * GUARD_BYTES, RUBBISH, np.uint8)
        self.blocks[memory.ctypes.data + GUARD_BYTES] = memory
        return memory.ctypes.data + GUARD_BYTES

    def free(self, pointer):
        del self.blocks[pointer]

    def write(self, pointer, words):
        ctypes.memmove(self._checked(pointer, words), words.ctypes.data, words.nbytes)

    def read(self, pointer, words):
        ctypes.memmove(words.ctypes.data, self._checked(pointer, words), words.nbytes)

    def launch(self, kernel, blocks, plan):
        assert blocks >= 1
        self.launches[kernel] += plan.first < plan.end
        seed = ctypes.c_uint64(self._random.getrandbits(64))
        with _one_launch:
            outcome = self._library.launch(
                self._library[kernel], ctypes.byref(plan), min(blocks, self._most_blocks), seed
            )
        assert not outcome, f"{kernel}: {OUTCOMES[outcome]}"
        memory = self.blocks[plan.pool]
        untouched = bytes([RUBBISH]) * GUARD_BYTES
        assert bytes(memory[:GUARD_BYTES]) == bytes(memory[-GUARD_BYTES:]) == untouched, (
            f"{kernel} left the pool"
        )

    def _checked(self, pointer, words):
        assert words.flags.c_contiguous
        assert any(
            start <= pointer and pointer + words.nbytes <= start + len(memory) - 2 * GUARD_BYTES
            for start, memory in self.blocks.items()
        )
        return pointer

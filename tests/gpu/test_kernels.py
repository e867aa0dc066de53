"""The kernels as NVRTC sees them, and the shim that stands in for a card."""

import ctypes
import re
from functools import cache
from importlib.resources import files

import pytest

from apriori_home.mining.gpu.checking import require_right_answers
from apriori_home.mining.gpu.device import MIN_COMPUTE_CAPABILITY, Device, DeviceUnusable
from apriori_home.mining.gpu.layout import BLOCK_THREADS, RESIDENT_BLOCKS, Plan
from apriori_home.mining.gpu.source import OPTIONS, Kernel, cuda_source
from gpu.shim import ShimCard

OLDEST = 10 * MIN_COMPUTE_CAPABILITY[0] + MIN_COMPUTE_CAPABILITY[1]
REGISTERS_OF_A_MULTIPROCESSOR = 65_536


@cache
def compiled(arch):
    """The compiler's log and the PTX."""
    folder = files("nvidia.cuda_nvrtc") / "lib"
    *_, nvrtc = (
        ctypes.CDLL(str(next(folder.glob(name)))) for name in ("libnvrtc-builtins.so.*", "libnvrtc.so.*")
    )
    program = ctypes.c_void_p()

    def text(what):
        size = ctypes.c_size_t()
        getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{what}")(program, buffer)
        return buffer.value.decode()

    options = [*OPTIONS, f"--gpu-architecture=sm_{arch}", "--ptxas-options=-v"]
    assert not nvrtc.nvrtcCreateProgram(
        ctypes.byref(program), cuda_source().encode(), b"all.cu", 0, None, None
    )
    encoded = (ctypes.c_char_p * len(options))(*map(str.encode, options))
    assert not nvrtc.nvrtcCompileProgram(program, len(options), encoded), text("ProgramLog")
    return text("ProgramLog"), text("PTX")


@pytest.mark.parametrize("arch", [OLDEST, 75, 90, 120])
def test_kernels_compile_with_little_local_memory(arch):
    log, _ = compiled(arch)
    assert not re.search(r"\.cu\(\d+\): warning", log)
    usage = re.findall(
        r"properties for (\w+)\n.* (\d+) bytes stack frame, (\d+) bytes spill.*\n.*Used (\d+) reg", log
    )
    assert {name for name, *_ in usage} == set(Kernel)
    for name, stack, spilled, registers in usage:
        assert int(stack) <= (2048 if name == Kernel.EXPAND_LIGHT else 128), name
        assert int(spilled) <= 256, name
        assert RESIDENT_BLOCKS * BLOCK_THREADS * int(registers) <= REGISTERS_OF_A_MULTIPROCESSOR, name


def test_each_kernel_takes_the_hosts_plan_and_nothing_else():
    entries = re.findall(r"\.entry (\w+)\(\s*\.param \.align 8 \.b8 \w+\[(\d+)\]\s*\)", compiled(OLDEST)[1])
    assert dict(entries) == dict.fromkeys(Kernel, str(ctypes.sizeof(Plan)))


def test_nothing_is_read_through_the_cache_that_ignores_writes():
    assert "ld.global.nc" not in compiled(90)[1]


def shim_with(old, new):
    assert cuda_source().count(old) == 1
    return ShimCard(source=cuda_source().replace(old, new))


def test_the_shim_shows_a_missing_barrier():
    card = shim_with("Block::sync();\n            for (u32 k = 0;", "for (u32 k = 0;")
    with pytest.raises(DeviceUnusable, match="gets a small test search wrong"):
        require_right_answers(card)


def test_the_shim_shows_a_barrier_that_some_threads_skip():
    card = shim_with("job.tally = &tally;", "job.tally = &tally; if (threadIdx.x == 3) Block::sync();")
    with pytest.raises(AssertionError, match="threads wait for ever"):
        Device(card)

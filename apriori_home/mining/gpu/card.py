"""All that touches CuPy: finding a card, compiling for it, copying and launching."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import cupy
from cupy.cuda import nvrtc, runtime

from apriori_home.mining.gpu.device import (
    MIN_COMPUTE_CAPABILITY,
    MIN_CUDA_VERSION,
    DeviceUnusable,
    first_line,
)
from apriori_home.mining.gpu.layout import BLOCK_THREADS, Plan, Words
from apriori_home.mining.gpu.source import OPTIONS, Kernel, cuda_source

_OUT_OF_MEMORY = 2
_NO_DEVICE = 100


class CupyCard:
    """A `Card`. All work goes to the default stream, so each copy waits for the launch before it."""

    def __init__(self, index: int) -> None:
        _require_driver_and(index)
        self._index, self.name = index, f"GPU {index}"
        with self._in_use():
            properties = runtime.getDeviceProperties(index)
        self.name = f"GPU {index} ({properties['name'].decode(errors='replace')})"
        self.multiprocessors = int(properties["multiProcessorCount"])
        capability = properties["major"], properties["minor"]
        if capability < MIN_COMPUTE_CAPABILITY:
            found, needed = (f"{major}.{minor}" for major, minor in (capability, MIN_COMPUTE_CAPABILITY))
            raise DeviceUnusable(f"{self.name} has compute capability {found}; {needed} or more is needed")
        with self._in_use():
            self._module = cupy.cuda.Module()
            self._module.load(compiled_for(*capability))
            self._kernels = {kernel: self._module.get_function(kernel.value) for kernel in Kernel}

    def free_bytes(self) -> int:
        with self._in_use():
            return int(runtime.memGetInfo()[0])

    def allocate(self, n_bytes: int) -> int | None:
        with self._in_use():
            try:
                return int(runtime.malloc(n_bytes))
            except runtime.CUDARuntimeError as error:
                if error.status != _OUT_OF_MEMORY:
                    raise
        return None

    def free(self, pointer: int) -> None:
        with self._in_use():
            runtime.free(pointer)

    def write(self, pointer: int, words: Words) -> None:
        with self._in_use():
            runtime.memcpy(pointer, words.ctypes.data, words.nbytes, runtime.memcpyHostToDevice)

    def read(self, pointer: int, words: Words) -> None:
        with self._in_use():
            runtime.memcpy(words.ctypes.data, pointer, words.nbytes, runtime.memcpyDeviceToHost)

    def launch(self, kernel: Kernel, blocks: int, plan: Plan) -> None:
        # CuPy passes an array of one element by value.
        argument = plan.words().view(f"V{ctypes.sizeof(plan)}")
        with self._in_use():
            self._kernels[kernel]((blocks,), (BLOCK_THREADS,), (argument,), stream=cupy.cuda.Stream.null)

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        """Each thread has its own current device. Going back to the old one would start that card too."""
        try:
            runtime.setDevice(self._index)
            yield
        except (runtime.CUDARuntimeError, cupy.cuda.driver.CUDADriverError) as error:
            raise DeviceUnusable(f"{self.name} failed: {first_line(error)}") from error


def _require_driver_and(index: int) -> None:
    version = runtime.driverGetVersion()
    if not version:
        raise DeviceUnusable("no NVIDIA driver was found; install one, or use the CPU")
    if version < MIN_CUDA_VERSION:
        found, needed = (f"{number // 1000}.{number % 1000 // 10}" for number in (version, MIN_CUDA_VERSION))
        raise DeviceUnusable(
            f"the NVIDIA driver supports CUDA {found}; update it to one for {needed} or later"
        )
    try:
        count = runtime.getDeviceCount()
    except runtime.CUDARuntimeError as error:
        if error.status != _NO_DEVICE:
            raise DeviceUnusable(f"the NVIDIA driver does not start: {first_line(error)}") from error
        count = 0
    if not count:
        raise DeviceUnusable("the NVIDIA driver finds no card; check nvidia-smi and CUDA_VISIBLE_DEVICES")
    if not 0 <= index < count:
        raise DeviceUnusable(f"there is no GPU {index}; the NVIDIA driver finds {count}, numbered from 0")


@cache
def compiled_for(major: int, minor: int) -> bytes:
    """Machine code, or for a card newer than NVRTC the PTX that the driver makes it from. Writes no file."""
    try:
        known = nvrtc.getSupportedArchs()
    except Exception as error:  # which one depends on the version of CuPy
        raise DeviceUnusable(
            "NVRTC, the CUDA compiler, was not found; pip install nvidia-cuda-nvrtc-cu12"
        ) from error
    own = 10 * major + minor
    nearest = max((arch for arch in known if arch <= own), default=own)
    kind, get_code = ("sm", nvrtc.getCUBIN) if nearest == own else ("compute", nvrtc.getPTX)
    program = nvrtc.createProgram(cuda_source(), "apriori.cu", (), ())
    try:
        nvrtc.compileProgram(program, (*OPTIONS, f"--gpu-architecture={kind}_{nearest}"))
        return bytes(get_code(program))
    except nvrtc.NVRTCError as error:
        reason = nvrtc.getProgramLog(program).strip().partition("\n")[0] or first_line(error)
        raise DeviceUnusable(
            f"NVRTC cannot compile for compute capability {major}.{minor}: {reason}"
        ) from error
    finally:
        nvrtc.destroyProgram(program)

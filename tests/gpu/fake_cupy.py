"""The part of CuPy's interface that the engine uses, over the CPU shim, for a machine described by a test."""

import ctypes
import threading
from types import SimpleNamespace

from apriori_home.mining.gpu.layout import BLOCK_THREADS, Plan
from gpu.shim import ShimCard

TO_DEVICE, TO_HOST = 1, 2


class CUDARuntimeError(RuntimeError):
    def __init__(self, status):
        super().__init__(f"cudaError{status}: it went wrong")
        self.status = status


class Machine:
    def __init__(self):
        self.driver, self.n_cards, self.capability, self.free_bytes = 12040, 2, (8, 6), 1 << 30
        self.archs, self.largest_block, self.failure = (60, 75, 86, 90), 1 << 25, None
        self.used, self.options, self.n_launches = set(), [], 0
        self.shim, self._thread = ShimCard(), threading.local()

    def modules(self):
        runtime = SimpleNamespace(
            CUDARuntimeError=CUDARuntimeError,
            memcpyHostToDevice=TO_DEVICE,
            memcpyDeviceToHost=TO_HOST,
            driverGetVersion=lambda: self.driver,
            getDeviceCount=lambda: self.n_cards or self._fail(100),
            setDevice=lambda index: setattr(self._thread, "index", index),
            getDeviceProperties=lambda index: {
                "name": b"Test Card",
                "multiProcessorCount": 1,
                **dict(zip(("major", "minor"), self.capability, strict=True)),
            },
            memGetInfo=self._on_card(lambda: (self.free_bytes, 1 << 32)),
            malloc=self._on_card(
                lambda size: self._fail(2) if size > self.largest_block else self.shim.allocate(size)
            ),
            free=self._on_card(self.shim.free),
            memcpy=self._on_card(lambda target, source, size, kind: ctypes.memmove(target, source, size)),
        )
        nvrtc = SimpleNamespace(
            NVRTCError=LookupError,
            getSupportedArchs=self._supported_archs,
            createProgram=lambda source, name, headers, names: 1,
            compileProgram=lambda program, options: self.options.extend(options),
            getCUBIN=lambda program: b"cubin",
            getPTX=lambda program: b"ptx",
            destroyProgram=lambda program: None,
        )
        module = SimpleNamespace(load=self._on_card(lambda code: None), get_function=self._function)
        cuda = SimpleNamespace(
            runtime=runtime,
            nvrtc=nvrtc,
            driver=SimpleNamespace(CUDADriverError=CUDARuntimeError),
            Module=lambda: module,
            Stream=SimpleNamespace(null=None),
        )
        return {"cupy": SimpleNamespace(cuda=cuda), "cupy.cuda": cuda}

    def _supported_archs(self):
        if not self.archs:
            raise RuntimeError("libnvrtc.so.12: cannot open shared object file")
        return self.archs

    def _function(self, name):
        def launch(grid, block, args, stream):
            (argument,) = args
            assert (argument.size, argument.nbytes, block) == (1, ctypes.sizeof(Plan), (BLOCK_THREADS,))
            self.n_launches += 1
            self.shim.launch(name, *grid, Plan.from_buffer_copy(argument.tobytes()))

        return self._on_card(launch)

    def _on_card(self, function):
        """As in CUDA, a thread that has chosen no card gets card 0."""

        def call(*arguments, **options):
            self.used.add(getattr(self._thread, "index", 0))
            return self._fail(self.failure) if self.failure else function(*arguments, **options)

        return call

    def _fail(self, status):
        raise CUDARuntimeError(status)

"""The folder in which the BOINC client runs a task, and the channels through which the two talk."""

import mmap
import re
from contextlib import suppress
from pathlib import Path

CHECKPOINT = Path("checkpoint")
FRACTION_DONE = Path("fraction_done")

_CHANNEL_BYTES = 1024
_CONTROL, _HEARTBEAT, _STATUS = 0, 4 * _CHANNEL_BYTES, 5 * _CHANNEL_BYTES


def resolve(logical_name: str) -> Path:
    """A logical name is a small text file that holds the path of the real one, or else the file itself."""
    with suppress(FileNotFoundError), Path(logical_name).open("rb") as file:
        if link := re.match(rb"<soft_link>(.*)</soft_link>", file.read(4096)):
            return Path(link[1].decode())
    return Path(logical_name)


def init_field(name: str, default: str) -> str:
    """From init_data.xml, which also holds the volunteer's key and so is never printed."""
    with suppress(FileNotFoundError):
        if found := re.search(f"<{name}>([^<]*)</", Path("init_data.xml").read_text("latin-1")):
            return found[1]
    return default


def assigned_gpu() -> int | None:
    """CUDA's number for the card that the client has set aside for this task."""
    number = int(init_field("gpu_device_num", "-1"))
    return number if number >= 0 and init_field("gpu_type", "") == "NVIDIA" else None


class Channels:
    """Each channel is a flag, set while a message waits, and then text that ends with a zero byte."""

    def __init__(self) -> None:
        with Path("boinc_mmap_file").open("r+b") as file:
            self._memory = mmap.mmap(file.fileno(), 8 * _CHANNEL_BYTES)

    def command(self) -> str:
        return self._receive(_CONTROL)

    def heartbeat(self) -> bool:
        return "<heartbeat/>" in self._receive(_HEARTBEAT)

    def send_status(self, cpu_seconds: float, checkpoint_cpu_seconds: float, fraction_done: float) -> bool:
        """False if the client has not read the last one yet."""
        if self._memory[_STATUS]:
            return False
        text = (
            f"<current_cpu_time>{cpu_seconds:f}</current_cpu_time>\n"
            f"<checkpoint_cpu_time>{checkpoint_cpu_seconds:f}</checkpoint_cpu_time>\n"
            f"<fraction_done>{fraction_done:f}</fraction_done>\n\0"
        ).encode()
        self._memory[_STATUS + 1 : _STATUS + 1 + len(text)] = text
        self._memory[_STATUS] = 1
        return True

    def withdraw_status(self) -> None:
        self._memory[_STATUS] = 0

    def _receive(self, channel: int) -> str:
        if not self._memory[channel]:
            return ""
        text = self._memory[channel + 1 : channel + _CHANNEL_BYTES].partition(b"\0")[0]
        self._memory[channel] = 0
        return text.decode("latin-1")

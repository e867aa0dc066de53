"""The downloaded app in a slot, with the test playing the BOINC client's side of the shared memory."""

import mmap
import re
import shutil
import subprocess

import psutil

from apriori_client.bundle import build_release
from grid.support import PATIENCE_SECONDS, made_baskets, made_workunit, result_of, wait_until

CONTROL, HEARTBEAT, STATUS = 0, 4096, 5120
ENDLESS = {
    "baskets": made_baskets(baskets=2000, items=200, density=0.6),
    "min_count": 5,
    "listing": False,
    "budget_seconds": 500.0,
}


class Slot:
    def __init__(self, host, name, stack):
        self.stack, self.folder, self.project = stack, host / name, host / "project"
        self.folder.mkdir()
        (version,) = build_release().versions
        if not self.project.exists():
            self.project.mkdir()
            for file in version.files:
                shutil.copy(file.path, self.project)
        self.launcher = f"../project/{version.main_program.path.name}"
        self.environment = {"PATH": str(self.folder), "HOME": str(host), "TMPDIR": str(host)}
        for name in ("workunit", "data", "result"):
            (self.folder / name).write_text(f"<soft_link>../project/{name}</soft_link>\n")
        (self.folder / "init_data.xml").write_text(
            "<checkpoint_period>0</checkpoint_period><wu_cpu_time>100</wu_cpu_time>"
        )
        (self.folder / "boinc_mmap_file").write_bytes(bytes(8192))
        with (self.folder / "boinc_mmap_file").open("r+b") as file:
            self.memory = stack.enter_context(mmap.mmap(file.fileno(), 8192))

    def give(self, **asked):
        self.workunit, self.data = made_workunit(**asked)
        (self.project / "workunit").write_bytes(self.workunit.encode())
        (self.project / "data").write_bytes(self.data)

    def start(self, *arguments, parent=()):
        command = [*parent, self.launcher, *arguments]
        process = subprocess.Popen(
            command, cwd=self.folder, env=self.environment, stderr=subprocess.PIPE, text=True
        )
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def start_mining(self):
        self.give(**ENDLESS)
        wrapper = self.start()
        wait_until(self.status)
        return wrapper, psutil.Process(wrapper.pid).children()[0]

    def run(self, *arguments, status=0):
        """Its stderr."""
        process = self.start(*arguments)
        _, stderr = process.communicate(timeout=PATIENCE_SECONDS)
        assert process.returncode == status, stderr
        return stderr

    def has_true_result(self):
        return (self.project / "result").read_bytes() == result_of(self.workunit, self.data).encode()

    def assign_gpu(self, number):
        with (self.folder / "init_data.xml").open("a") as file:
            file.write(f"<gpu_type>NVIDIA</gpu_type><gpu_device_num>{number}</gpu_device_num>")

    def send(self, channel, text):
        self.memory[channel + 1 : channel + 2 + len(text)] = text.encode() + b"\0"
        self.memory[channel] = 1

    def status(self):
        self.send(HEARTBEAT, "<heartbeat/>")
        if not self.memory[STATUS]:
            return {}
        text = self.memory[STATUS + 1 : STATUS + 1024].partition(b"\0")[0].decode()
        self.memory[STATUS] = 0
        return {name: float(value) for name, value in re.findall(r"<(\w+)>([^<]+)</", text)}

    def has(self, name):
        return (self.folder / name).exists()

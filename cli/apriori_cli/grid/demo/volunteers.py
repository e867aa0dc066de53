"""Real BOINC clients on this machine, each in a folder of its own, for the demo and the tests."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from apriori_home.errors import AprioriError
from apriori_home.grid.protocol import element

_STOP_SECONDS = 10
_OPTIONS = element(
    "options",
    allow_multiple_clients=1,
    skip_cpu_benchmarks=1,
    no_info_fetch=1,
    dont_contact_ref_site=1,
    max_file_xfers=32,
    max_file_xfers_per_project=32,
    # A client spends seconds on starting and ending each task, however short, so it runs several at once.
    ncpus=4,
)
# By default a client pauses while the machine is in use or busy, and wants gigabytes of disk to spare.
_PREFERENCES = element(
    "global_preferences",
    run_on_batteries=1,
    run_if_user_active=1,
    run_gpu_if_user_active=1,
    disk_interval=0,
    suspend_cpu_usage=0,
    niu_suspend_cpu_usage=0,
    disk_min_free_gb=0.1,
    disk_max_used_pct=100,
)
_SHORT_BACK_OFFS = [
    *("--sched_retry_delay_min", "1", "--sched_retry_delay_max", "2"),
    *("--pers_retry_delay_min", "1", "--pers_retry_delay_max", "2"),
]


@dataclass(frozen=True)
class Volunteer:
    process: subprocess.Popen[bytes]
    log: Path

    def require_alive(self) -> None:
        if self.process.poll() is not None:
            last_words = ["nothing", *self.log.read_text(errors="replace").strip().splitlines()][-1]
            raise AprioriError(
                f"a BOINC client has stopped, saying {last_words}; check that `boinc` runs here"
            )


def find_client() -> str:
    client = shutil.which("boinc")
    if client is None:
        raise AprioriError("the BOINC client is missing; run `sudo apt-get install boinc-client`")
    return client


@contextmanager
def volunteering(folder: Path, url: str, key: str, gpu_driver: Path | None = None) -> Iterator[Volunteer]:
    """Attaches a client to the project, and at the end stops it with all that it started.

    It uses no GPU unless given the folder of a driver. A client that was in the folder before carries on.
    """
    if not folder.exists():
        _prepare(folder, url, key)
    # The app needs nothing on the PATH. No proxy is wanted on the way to this machine.
    environment = {"PATH": str(folder), "HOME": str(folder), "LD_LIBRARY_PATH": str(gpu_driver or folder)}
    # With no socket at all to listen on, the client checks large downloads at 64 kB a second.
    options = ["--gui_rpc_unix_domain", "--no_priority_change", *([] if gpu_driver else ["--no_gpus"])]
    log = folder / "client.log"
    with log.open("ab") as output:
        process = subprocess.Popen(
            [find_client(), *options, *_SHORT_BACK_OFFS],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    try:
        yield Volunteer(process, log)
    finally:
        _stop(process)


def _prepare(folder: Path, url: str, key: str) -> None:
    # The name that the client gives a project's files, for a URL with no path.
    stem = url.partition("://")[2].rstrip("/").replace(":", "_")
    folder.mkdir(mode=0o700)
    (folder / "cc_config.xml").write_bytes(element("cc_config", _OPTIONS))
    (folder / "global_prefs_override.xml").write_bytes(_PREFERENCES)
    # In a file and not on the command line, where other users could read the key.
    (folder / f"account_{stem}.xml").write_bytes(element("account", master_url=url, authenticator=key))


def _stop(process: subprocess.Popen[bytes]) -> None:
    tasks = []
    with suppress(psutil.NoSuchProcess):
        if process.poll() is None:
            tasks = psutil.Process(process.pid).children(recursive=True)
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_STOP_SECONDS)
    process.kill()
    process.wait()
    for task in tasks:
        with suppress(psutil.NoSuchProcess):
            task.kill()

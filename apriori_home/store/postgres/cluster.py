"""A project's private PostgreSQL cluster. It runs while any process uses it.

It listens on no port until analysts are admitted, and then on loopback only.
"""

import fcntl
import logging
import os
import pwd
import re
import shutil
import socket
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from apriori_home.errors import AprioriError, InputError

USER = "apriori"
DATABASE = "postgres"
PORT = "5432"  # only a part of the socket's name
LOOPBACK = "127.0.0.1"
ANALYSTS_PORT = 8643

# Where root's clusters live when the unprivileged user cannot reach the project's folder.
_SYSTEM_FOLDER = Path("/var/lib/apriori-home")
# A socket's whole path may have about 100 bytes, and this one passes through a shell and a list.
_FIT_FOR_SOCKET = re.compile(r"[A-Za-z0-9_./-]{1,85}")
_SETTINGS = """
listen_addresses = ''
shared_buffers = 256MB
work_mem = 32MB
maintenance_work_mem = 512MB
max_wal_size = 4GB
jit = off
log_min_error_statement = panic
"""
_PORT_FILE = "analysts.port"
# The project's own user has no password, and so cannot log in through the port.
_ACCESS = f"""\
local all all trust
local replication all trust
host {DATABASE} all {LOOPBACK}/32 scram-sha-256
"""


class Cluster:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._hold: IO[bytes] | None = None
        self._threads = threading.Lock()

    def create(self) -> None:
        """Does nothing if it exists."""
        with self._in_control():
            if (self._folder / "PG_VERSION").exists():
                return
            self._folder.mkdir(mode=0o700, exist_ok=True)
            _hand_over(self._folder)
            if _run_unprivileged("test", "-w", self._folder) is not None:
                self._move_within_reach()
            # Trust is safe here: the socket lies in a folder that only the owner may enter.
            self._run("initdb", "--auth=trust", "--encoding=UTF8", "--no-locale", f"--username={USER}")
            with (self._folder / "postgresql.conf").open("a") as file:
                file.write(_SETTINGS)

    def acquire(self) -> Path:
        """Starts it unless it runs, keeps it running until `release`, and returns its socket's folder."""
        with self._in_control():
            if self._hold is None:
                self._hold = self._open_lock("users")
                fcntl.flock(self._hold, fcntl.LOCK_SH)
            return self._socket_folder() or self._start()

    def release(self) -> None:
        """Stops it, unless another process holds it."""
        if self._hold is None:
            return
        # The project may have been deleted meanwhile, and PostgreSQL then stops by itself.
        with suppress(FileNotFoundError), self._in_control(), self._hold as hold:
            self._hold = None
            try:
                fcntl.flock(hold, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return
            self._stop()

    def open_to_analysts(self, port: int | None = None) -> int:
        """Returns the port, by default the one it has. A change restarts a running server."""
        with self._in_control():
            before = self._analysts_port()
            port = port or before or ANALYSTS_PORT
            if port != before:
                if not _is_free(port):
                    raise InputError(f"the port {port} cannot be used; choose another with --port")
                # Before the port is recorded, for initdb's rules trust whoever reaches it.
                (self._folder / "pg_hba.conf").write_text(_ACCESS)
                (self._folder / _PORT_FILE).write_text(f"{port}\n")
                if self._stop():
                    self._start()
            return port

    def _analysts_port(self) -> int | None:
        file = self._folder / _PORT_FILE
        return int(file.read_text()) if file.exists() else None

    def _stop(self) -> bool:
        """False if it was not running."""
        if sockets := self._socket_folder():
            self._run("pg_ctl", "stop", "--mode=fast", "--timeout=600")
            if sockets != self._folder.resolve():
                shutil.rmtree(sockets, ignore_errors=True)
        return sockets is not None

    def _start(self) -> Path:
        sockets = self._folder.resolve()
        if not _FIT_FOR_SOCKET.fullmatch(str(sockets)):
            sockets = Path(tempfile.mkdtemp(prefix="apriori-home-", dir="/tmp"))
            _hand_over(sockets)
        options = f"-k {sockets}"
        if (port := self._analysts_port()) and _is_free(port):
            options += f" -h {LOOPBACK} -p {port}"
            # The socket is named after the port, but the project's own programs know it by one name.
            (sockets / f".s.PGSQL.{PORT}").unlink(missing_ok=True)
            if str(port) != PORT:
                (sockets / f".s.PGSQL.{PORT}").symlink_to(f".s.PGSQL.{port}")
        elif port:
            logging.getLogger(__name__).warning("Analysts cannot connect, for the port %d is taken.", port)
        self._run("pg_ctl", "start", "--log=server.log", "--timeout=600", f"--options={options}")
        return sockets

    def _socket_folder(self) -> Path | None:
        """None unless the server is running. After a crash its files are still there."""
        with suppress(OSError, IndexError), socket.socket(socket.AF_UNIX) as probe:
            sockets = Path((self._folder / "postmaster.pid").read_text().splitlines()[4])
            if sockets.stat().st_uid == self._folder.stat().st_uid:
                probe.connect(str(sockets / f".s.PGSQL.{PORT}"))
                return sockets
        return None

    def _move_within_reach(self) -> None:
        _SYSTEM_FOLDER.mkdir(exist_ok=True)
        _SYSTEM_FOLDER.chmod(0o711)
        elsewhere = Path(tempfile.mkdtemp(prefix="postgres-", dir=_SYSTEM_FOLDER))
        _hand_over(elsewhere)
        self._folder.rmdir()
        self._folder.symlink_to(elsewhere)

    def _run(self, program: str, *arguments: str) -> None:
        folder = self._folder.resolve()
        if not folder.is_dir():
            raise AprioriError(f"the project's database is missing from {folder}; restore it from a backup")
        version = folder / "PG_VERSION"
        path = find_program(program, version.read_text().strip() if version.exists() else "*")
        if (complaint := _run_unprivileged(path, *arguments, data=folder)) is not None:
            raise AprioriError(f"PostgreSQL failed ({complaint}); see {folder / 'server.log'}")

    @contextmanager
    def _in_control(self) -> Iterator[None]:
        with self._threads, self._open_lock("control") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _open_lock(self, name: str) -> IO[bytes]:
        return os.fdopen(os.open(f"{self._folder}.{name}.lock", os.O_RDWR | os.O_CREAT, 0o600), "rb")


def find_program(name: str, version: str = "*") -> Path:
    """Debian keeps the server's programs off the PATH, in a folder per version."""
    packaged = Path("/usr/lib/postgresql").glob(f"{version}/bin/{name}")
    found = max(packaged, key=lambda path: float(path.parts[-3]), default=None) or shutil.which(name)
    if found is None:
        package = "postgresql" if version == "*" else f"postgresql-{version}"
        raise AprioriError(f"PostgreSQL's {name} is missing; run `sudo apt-get install {package}`")
    return Path(found)


def _is_free(port: int) -> bool:
    with suppress(OSError), socket.create_server((LOOPBACK, port)):
        return True
    return False


def _stand_in() -> pwd.struct_passwd | None:
    """The user who runs PostgreSQL for root, which it refuses to run as."""
    if os.geteuid() != 0:
        return None
    try:
        return pwd.getpwnam("postgres")
    except KeyError:
        return pwd.getpwnam("nobody")


def _hand_over(folder: Path) -> None:
    if user := _stand_in():
        os.chown(folder, user.pw_uid, user.pw_gid)


def _run_unprivileged(*command: str | Path, data: Path = Path("/")) -> str | None:
    """The first line of its complaint, if it fails."""
    user = _stand_in()
    with subprocess.Popen(
        command,
        cwd=data,
        # Not as an argument, which pg_ctl would paste into a shell command.
        env={"PGDATA": str(data), "PATH": os.defpath, "LC_ALL": "C"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        start_new_session=True,  # Ctrl-C is for the command, which then stops the server in good order
        user=user.pw_uid if user else None,
        group=user.pw_gid if user else None,
        extra_groups=[] if user else None,
    ) as process:
        try:
            _, stderr = process.communicate()
        except KeyboardInterrupt:
            process.communicate()  # a server that is only half started could not be stopped
            raise
    return stderr.strip().partition("\n")[0] if process.returncode else None

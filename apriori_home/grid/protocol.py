"""What the project server and our own programs on the hosts both know of BOINC's protocol."""

from enum import IntEnum
from html import escape

APP_NAME = "apriori"
# The names under which the app finds its files.
WORKUNIT_FILE = "workunit"
DATA_FILE = "data"
RESULT_FILE = "result"

SCHEDULER_PATH = "scheduler"
UPLOAD_PATH = "file_upload_handler"
DOWNLOAD_PATH = "download"
LOOPBACK_HOSTS = ("127.0.0.1", "::1", "localhost")
# `work` names this platform. It brings its own app, and keeps a task only while it stays in touch.
WORKER_PLATFORM = "apriori-home-work"
WORKER_LEASE_SECONDS = 20
# A flag in its request: it wants only what volunteers may not have.
AUDITS_ONLY = "audits_only"

# In a task's stderr: it was given a card, and had to mine without it.
GPU_UNUSABLE = "The GPU is unusable, so the CPU takes over:"

STATE_COMPUTE_ERROR = 3
STATE_UPLOADED = 5


class Exit(IntEnum):
    """A task's exit status, as the BOINC client numbers them."""

    SUCCESS = 0
    FAILURE = 1
    ABORTED_BY_CLIENT = 194
    DISK_LIMIT = 196
    TIME_LIMIT = 197
    MEMORY_LIMIT = 198
    UNSTARTED_LATE = 200
    ABORTED_BY_PROJECT = 202
    ABORTED_BY_VOLUNTEER = 203


def element(tag: str, /, *children: bytes, **fields: object) -> bytes:
    """XML with one tag to a line, since the client reads some replies line by line.

    True becomes a flag such as `<sticky />`; False and None are left out.
    """
    lines = [
        f"<{name} />\n" if value is True else f"<{name}>{escape(str(value), quote=False)}</{name}>\n"
        for name, value in fields.items()
        if value is not None and value is not False
    ]
    return b"".join([f"<{tag}>\n{''.join(lines)}".encode(), *children, f"</{tag}>\n".encode()])

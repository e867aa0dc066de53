"""Is there room where the project writes?"""

import os
import shutil
from pathlib import Path

from apriori_cli.doctor.findings import Finding, Findings, Level
from apriori_home.wording import rough_size

_LEAST_BYTES = 10**9
# PostgreSQL's log alone may grow to 4 GB.
_COMFORTABLE_BYTES = 10**10


def check_disk(folders: list[Path]) -> Findings:
    for folder in folders:
        if not os.access(folder, os.W_OK):
            yield Finding(Level.FAILED, f"cannot write to {folder}; mount it, or run this as its owner")
    one_for_each_disk = {folder.stat().st_dev: folder for folder in reversed(folders) if folder.exists()}
    for folder in one_for_each_disk.values():
        free = shutil.disk_usage(folder).free
        text = f"{rough_size(free)} free for {folder}"
        if free >= _COMFORTABLE_BYTES:
            yield Finding(Level.OK, text)
        else:
            level = Level.FAILED if free < _LEAST_BYTES else Level.WARNING
            yield Finding(level, f"only {text}; `apriori-home delete` old jobs, or enlarge the disk")

"""Sets a stock project up for our app. Doing it again changes only what is out of date."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from xml.etree.ElementTree import Element, SubElement

import psutil

from apriori_home.errors import AprioriError, InputError
from apriori_home.grid.apps import CUDA
from apriori_home.grid.protocol import APP_NAME
from apriori_server.stock import documents
from apriori_server.stock.folder import CONFIG, REFUSED, StockFolder
from apriori_server.stock.ledger import Ledger
from apriori_server.stock.spool import Spool

_TWO_USERS = "one_result_per_user_per_wu"
SAFE_SETTINGS = {
    _TWO_USERS: "1",
    "dont_generate_upload_certificates": "0",
    "ignore_upload_certificates": "0",  # or anyone could upload any amount under any name
    "resend_lost_results": "1",
    "send_result_abort": "1",
}
# Bare script names: argument keywords do not work in every release.
_DAEMONS = {
    f"{APP_NAME}_validator": (
        f"script_validator --app {APP_NAME} "
        f"--init_script {APP_NAME}_check --compare_script {APP_NAME}_compare"
    ),
    f"{APP_NAME}_assimilator": f"script_assimilator --app {APP_NAME} --script {APP_NAME}_spool",
}
_TOOLS = ("cancel_jobs", "create_work", "script_assimilator", "script_validator", "update_versions", "xadd")
_ROLES = ("check", "compare", "spool")
_PLAN_CLASSES = "plan_class_spec.xml"
_LAUNCHER = """#!/bin/sh
# Written by `apriori-home stock install`.
OPENBLAS_NUM_THREADS=1 {command} "$@"
case $? in
    0) exit 0 ;;
    {refused}) exit 1 ;;
    *) exit 3 ;;  # not the volunteer's fault, even if Python is missing or was killed
esac
"""


@contextmanager
def installed(
    stock: StockFolder, project_id: str, scripts: Sequence[str], max_result_bytes: int
) -> Iterator[None]:
    """Publish the app inside: the daemons start afterwards, and ours would stop if it were unknown.

    `scripts` is a command that takes this folder, then check, compare or spool, then BOINC's arguments.
    """
    config = _new_config(stock)
    plan_classes = _new_plan_classes(stock)
    _claim(stock, project_id)
    for role in _ROLES:
        launcher = _LAUNCHER.format(command=shlex.join([*scripts, str(stock.root), role]), refused=REFUSED)
        stock.write(f"bin/{APP_NAME}_{role}", launcher.encode(), 0o755)
    stock.write(f"templates/{APP_NAME}_in", documents.serialized(documents.input_template()))
    stock.write(
        f"templates/{APP_NAME}_out", documents.serialized(documents.output_template(max_result_bytes))
    )
    stock.edit(_PLAN_CLASSES, plan_classes)
    yield
    enabled = is_enabled(stock)
    if config != documents.serialized(stock.read_xml(CONFIG)):
        # Daemons read it only when they start, and the transitioner must sign what the upload handler checks.
        if enabled:
            stock.run("stop")
        stock.edit(CONFIG, config)
    if enabled:
        stock.run("start")


def unsafe_settings(stock: StockFolder) -> list[str]:
    config = stock.read_xml(CONFIG)
    return [
        name
        for name, value in SAFE_SETTINGS.items()
        if config.findtext(f"config/{name}", "").strip() != value
    ]


def require_two_users(stock: StockFolder) -> None:
    if _TWO_USERS in unsafe_settings(stock):
        raise AprioriError(
            f"{_TWO_USERS} is off, so a volunteer could confirm their own result; "
            "run `apriori-home stock install` again"
        )


def is_enabled(stock: StockFolder) -> bool:
    """Whether the operator has started the project, and not stopped it since."""
    state = f"run_state_{stock.host}.xml"
    return (stock.root / state).exists() and stock.read_xml(state).findtext("enabled", "").strip() == "1"


def stopped_daemons(stock: StockFolder) -> list[str]:
    """Of those that our workunits need on this machine."""
    return [name for name in ("feeder", "transitioner", *_DAEMONS) if not _is_running(stock, name)]


def scripts_start(stock: StockFolder) -> bool:
    """They name a Python, which may since have been moved."""
    try:
        for role in _ROLES:
            stock.run(f"{APP_NAME}_{role}", "--self-test")
    except AprioriError:
        return False
    return True


def _is_running(stock: StockFolder, daemon: str) -> bool:
    try:
        return bool(psutil.pid_exists(int((stock.root / f"pid_{stock.host}" / f"{daemon}.pid").read_text())))
    except (OSError, ValueError):
        return False


def _claim(stock: StockFolder, project_id: str) -> None:
    """A second project would take the first one's results from the spool."""
    mark = stock.ours / "project_id"
    if mark.exists() and mark.read_text() != project_id:
        raise InputError(
            f"{stock.root} already serves another apriori-home project; name that with --project"
        )
    stock.ours.mkdir(mode=0o700, exist_ok=True)
    stock.write(f"{APP_NAME}/{mark.name}", project_id.encode())
    Spool(stock).folder.mkdir(exist_ok=True)


def _new_config(stock: StockFolder) -> bytes:
    root = stock.read_xml(CONFIG)
    settings = root.find("config")
    missing = [tool for tool in _TOOLS if not (stock.root / "bin" / tool).exists()]
    if settings is None or missing:
        raise InputError(
            f"{stock.root} lacks {f'bin/{missing[0]}' if missing else '<config>'}; "
            "name the folder that BOINC's make_project made, or upgrade that project"
        )
    if stock.root.stat().st_uid != os.geteuid():
        raise InputError(f"{stock.root} belongs to another user; make the project and run this as that user")
    # The uploads of tasks that were made without a certificate would be refused for good.
    too_early = "ignore_upload_certificates" if Ledger(stock).has_tasks_without_certificate() else None
    for name, value in SAFE_SETTINGS.items():
        if name != too_early:
            documents.set_field(settings, name, value)
    _add_daemons(root)
    return documents.serialized(root)


def _add_daemons(config: Element) -> None:
    """Those that are there stay as the operator has tuned them."""
    daemons = config.find("daemons")
    if daemons is None:
        daemons = SubElement(config, "daemons")
    present = [command.text or "" for command in daemons.iterfind("daemon/cmd")]
    for name, command in _DAEMONS.items():
        ours = re.compile(rf"{command.split()[0]}\b.*-app {APP_NAME}(\s|$)")
        if not any(map(ours.search, present)):
            daemons.append(
                documents.tree("daemon", cmd=command, output=f"{name}.log", pid_file=f"{name}.pid")
            )


def _new_plan_classes(stock: StockFolder) -> bytes:
    if (stock.root / _PLAN_CLASSES).exists():
        classes = stock.read_xml(_PLAN_CLASSES)
    elif others := Ledger(stock).plan_classes_of_other_apps():
        # Once the file exists, the scheduler forgets the classes that are compiled into it.
        raise InputError(
            f"a new {_PLAN_CLASSES} would stop the apps that use {', '.join(others)}; "
            f"first describe those plan classes in {stock.root / _PLAN_CLASSES}"
        )
    else:
        classes = Element("plan_classes")
    ours = documents.plan_class(CUDA)
    old = documents.named(classes, "plan_class", documents.plan_class_name(CUDA.name))
    if old is None:
        classes.append(ours)
    else:
        old[:] = ours
    return documents.serialized(classes)

"""Writes the scheduler's reply."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from sqlalchemy import Row

from apriori_home.grid.apps import API_VERSION, CUDA, FLOPS, task_bounds
from apriori_home.grid.protocol import (
    APP_NAME,
    DATA_FILE,
    DOWNLOAD_PATH,
    RESULT_FILE,
    UPLOAD_PATH,
    WORKUNIT_FILE,
    element,
)
from apriori_home.grid.result import max_result_bytes
from apriori_server.contact import Contact
from apriori_server.scheduler import Answer, Task

PROJECT_NAME = "apriori@home"


@dataclass(frozen=True)
class Site:
    url: str  # ends with a slash
    public_key: str
    poll_seconds: float


def refusal(message: str, retry_seconds: int) -> Element:
    notice = Element("message", priority="notice")
    notice.text = message
    return element("scheduler_reply", notice, project_name=PROJECT_NAME, request_delay=retry_seconds)


def reply(site: Site, contact: Contact, answer: Answer) -> Element:
    root = element(
        "scheduler_reply",
        project_name=PROJECT_NAME,
        user_name=answer.account_name,
        hostid=answer.new_host_id,
        code_sign_key=None if contact.has_signing_key else f"\n{site.public_key}",
        # Without it, a client that got no work would stay away for ten minutes or more.
        next_rpc_delay=site.poll_seconds,
        dont_use_dcf=True,
        running_jobs=answer.running_jobs,  # for `work`; BOINC clients pass over it
    )
    root.extend(element("result_ack", name=report.name) for report in contact.reports)
    root.extend(element("result_abort", name=name) for name in answer.aborted)
    for name in answer.released_files:
        SubElement(root, "delete_file_info").text = name
    if answer.tasks:
        root.append(element("app", name=APP_NAME, user_friendly_name="Frequent itemsets"))
    apps = {(task.app.number, task.app.plan_class): task.app for task in answer.tasks if task.app.files}
    for name, file in {file["name"]: file for app in apps.values() for file in app.files}.items():
        signature = f"\n{file['signature']}"
        root.append(_download(site, name, executable=True, file_signature=signature, nbytes=file["bytes"]))
    root.extend(map(_app_version, apps.values()))
    for data in {task.workunit.assignment.data for task in answer.tasks}:
        root.append(_download(site, data.name, md5_cksum=data.md5, nbytes=data.bytes, sticky=True))
    for task in answer.tasks:
        root.extend(_workunit(site, task))
        root.extend(_result(site, task))
    return root


def _download(site: Site, name: str, **fields: object) -> Element:
    return element("file_info", name=name, url=f"{site.url}{DOWNLOAD_PATH}/{name}", **fields)


def _app_version(app: Row[Any]) -> Element:
    files = (
        element("file_ref", file_name=file["name"], open_name=file["open_name"], main_program=position == 0)
        for position, file in enumerate(app.files)
    )
    on_gpu = app.plan_class is not None
    return element(
        "app_version",
        *files,
        *([element("coproc", type="NVIDIA", count=1)] if on_gpu else []),
        app_name=APP_NAME,
        version_num=app.number,
        platform=app.platform,
        plan_class=app.plan_class,
        avg_ncpus=CUDA.cpus if on_gpu else 1,
        # A card's too: the time bound follows from it, and a task whose card fails goes on with the CPU.
        flops=FLOPS,
        api_version=API_VERSION,
    )


def _workunit(site: Site, task: Task) -> Iterator[Element]:
    name, assignment = task.workunit.name, task.workunit.assignment
    yield _download(
        site, name, md5_cksum=hashlib.md5(task.workunit_file).hexdigest(), nbytes=len(task.workunit_file)
    )
    yield element(
        "workunit",
        element("file_ref", file_name=name, open_name=WORKUNIT_FILE),
        element("file_ref", file_name=assignment.data.name, open_name=DATA_FILE),
        name=name,
        app_name=APP_NAME,
        **task_bounds(assignment, task.seconds)._asdict(),
    )


def _result(site: Site, task: Task) -> Iterator[Element]:
    yield element(
        "file_info",
        name=task.name,
        max_nbytes=max_result_bytes(task.workunit.assignment),
        upload_url=f"{site.url}{UPLOAD_PATH}",
        xml_signature=task.upload_key,
    )
    yield element(
        "result",
        element("file_ref", file_name=task.name, open_name=RESULT_FILE),
        name=task.name,
        wu_name=task.workunit.name,
        report_deadline=int(task.deadline.timestamp()),
        platform=task.app.platform,
        plan_class=task.app.plan_class,
        version_num=task.app.number,
        report_immediately=True,
    )

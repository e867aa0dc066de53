"""Writes the scheduler's reply."""

import hashlib
import time
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from typing import Any

from sqlalchemy import Row
from starlette.responses import Response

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
from apriori_server.builtin.contact import Contact
from apriori_server.builtin.dispatching import Task
from apriori_server.builtin.downloads import ticket
from apriori_server.builtin.manager_links import gui_urls
from apriori_server.builtin.scheduler import Answer

PROJECT_NAME = "apriori@home"


@dataclass(frozen=True)
class Origin:
    """What a reply says of the project that sends it."""

    url: str  # ends with a slash
    public_key: str
    poll_seconds: float


def xml_response(xml: bytes) -> Response:
    return Response(xml, media_type="text/xml")


def refusal(message: str, retry_seconds: int) -> bytes:
    return element(
        "scheduler_reply", _notice(message), project_name=PROJECT_NAME, request_delay=retry_seconds
    )


def reply(origin: Origin, contact: Contact, answer: Answer) -> bytes:
    account = answer.account
    return element(
        "scheduler_reply",
        *_news(origin, contact, answer),
        *_work(origin, answer.tasks, account),
        project_name=PROJECT_NAME,
        user_name=account.name,
        userid=account.account_id,
        user_total_credit=f"{account.credit:f}",
        user_expavg_credit=f"{account.daily_credit:f}",
        host_total_credit=f"{account.host_credit:f}",
        host_expavg_credit=f"{account.host_daily_credit:f}",
        hostid=answer.new_host_id,
        code_sign_key=None if contact.has_signing_key else f"\n{origin.public_key}",
        # Without it, a client that got no work would stay away for ten minutes or more.
        next_rpc_delay=origin.poll_seconds,
        dont_use_dcf=True,
        running_jobs=len(account.job_ids),  # for `work`; BOINC clients pass over it
    )


def _news(origin: Origin, contact: Contact, answer: Answer) -> Iterator[bytes]:
    if answer.notice:
        yield _notice(answer.notice)
    if answer.new_host_id or not answer.tasks:  # a client keeps them, so a busy one needs none
        yield gui_urls(origin.url)
    yield from (element("result_ack", name=report.name) for report in contact.reports)
    yield from (element("result_abort", name=name) for name in answer.aborted)
    for name in answer.released_files:
        yield f"<delete_file_info>{escape(name)}</delete_file_info>\n".encode()


def _work(origin: Origin, tasks: list[Task], account: Row[Any]) -> Iterator[bytes]:
    if tasks:
        yield element("app", name=APP_NAME, user_friendly_name="Frequent itemsets")
    apps = {(task.app.number, task.app.plan_class): task.app for task in tasks if task.app}
    for name, file in {file["name"]: file for app in apps.values() for file in app.files}.items():
        signature = f"\n{file['signature']}"
        yield _download(origin, name, executable=True, file_signature=signature, nbytes=file["bytes"])
    yield from map(_app_version, apps.values())
    for data in {task.job.assignment.data for task in tasks}:
        yield _download(origin, data.name, account, md5_cksum=data.md5, nbytes=data.bytes, sticky=True)
    for task in tasks:
        yield from _workunit(origin, task, account)
        yield from _result(origin, task)


def _notice(message: str) -> bytes:
    return f'<message priority="notice">{escape(message, quote=False)}</message>\n'.encode()


def _download(origin: Origin, name: str, only_for: Row[Any] | None = None, **fields: object) -> bytes:
    folder = f"{ticket(only_for.account_id, bytes(only_for.key_hash), name)}/" if only_for else ""
    return element("file_info", name=name, url=f"{origin.url}{DOWNLOAD_PATH}/{folder}{name}", **fields)


def _app_version(app: Row[Any]) -> bytes:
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


def _workunit(origin: Origin, task: Task, account: Row[Any]) -> Iterator[bytes]:
    name, file, assignment = task.offer.name, task.offer.file, task.job.assignment
    yield _download(origin, name, account, md5_cksum=hashlib.md5(file).hexdigest(), nbytes=len(file))
    yield element(
        "workunit",
        element("file_ref", file_name=name, open_name=WORKUNIT_FILE),
        element("file_ref", file_name=assignment.data.name, open_name=DATA_FILE),
        name=name,
        app_name=APP_NAME,
        **task_bounds(assignment, task.offer.seconds)._asdict(),
    )


def _result(origin: Origin, task: Task) -> Iterator[bytes]:
    yield element(
        "file_info",
        name=task.name,
        max_nbytes=max_result_bytes(task.job.assignment),
        upload_url=f"{origin.url}{UPLOAD_PATH}",
        xml_signature=task.upload_key,
    )
    yield element(
        "result",
        element("file_ref", file_name=task.name, open_name=RESULT_FILE),
        name=task.name,
        wu_name=task.offer.name,
        report_deadline=int(time.time() + task.due_seconds),
        platform=task.app and task.app.platform,
        plan_class=task.app and task.app.plan_class,
        version_num=task.job.release,
        report_immediately=True,
    )

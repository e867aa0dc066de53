"""`work`: a trusted machine that runs the app without a BOINC client.

It speaks BOINC's protocol, so the server has one way to deal with hosts. It runs the app that is
installed here and none that it is sent, in threads that keep the data loaded from task to task.
"""

import hashlib
import logging
import queue
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from xml.etree.ElementTree import Element, ParseError

import httpx
from defusedxml.ElementTree import fromstring

from apriori_client.app import load_tree, mine
from apriori_home.errors import AprioriError, InputError
from apriori_home.grid import protocol
from apriori_home.grid.framing import MalformedError
from apriori_home.grid.protocol import Exit, element
from apriori_home.grid.workunit import Assignment, Workunit
from apriori_home.mining.tree import SearchTree

logger = logging.getLogger(__name__)

_RENEWAL_SECONDS = protocol.WORKER_LEASE_SECONDS / 4
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.05, 5.0
_RETRY_SECONDS = 2.0


@dataclass
class _Task:
    name: str
    workunit: str
    upload_key: str = field(repr=False)
    paths: dict[str, str] = field(repr=False)  # of its files, by name
    aborted: bool = False
    exit_status: Exit = Exit.ABORTED_BY_CLIENT  # dropped, through no fault of the workunit
    error: Exception | None = None


class Worker:
    def __init__(self, url: str, token: str, threads: int, *, audits_only: bool = False) -> None:
        self._audits_only = audits_only
        self._http = _http_client(url)
        self._token = token
        self._threads = threads
        self._host_id = 0
        self._held: dict[str, _Task] = {}
        self._unreported: list[_Task] = []
        self._waiting: queue.SimpleQueue[_Task | None] = queue.SimpleQueue()
        self._finished: queue.SimpleQueue[_Task | None] = queue.SimpleQueue()
        self._stopping = False
        self._downloading = threading.Lock()
        self._data = lru_cache(2)(self._download)
        self.tasks_done = 0

    def wake(self) -> None:
        """From another thread: there may be work."""
        if not self._held and self._finished.empty():
            self._finished.put(None)

    def stop(self) -> None:
        """From another thread. `run` returns when the leaves in hand are mined."""
        self._stopping = True
        self._finished.put(None)

    def run(self, *, stay: bool, on_contact: Callable[[], None] = lambda: None) -> None:
        """Returns when no job is running, or never if told to stay. Waits out the server's absences."""
        threads = [threading.Thread(target=self._serve_tasks, daemon=True) for _ in range(self._threads)]
        for thread in threads:
            thread.start()
        pause = _SHORTEST_PAUSE
        try:
            while not self._stopping and (self._keep_in_touch() or stay):
                on_contact()
                busy = len(self._held) == self._threads
                pause = _SHORTEST_PAUSE if self._collect(_RENEWAL_SECONDS if busy else pause) else 1.2 * pause
                pause = min(pause, _LONGEST_PAUSE)
        except KeyboardInterrupt:
            threads.clear()  # nobody wants to wait for the leaves that they are mining
            raise
        finally:
            self._leave()
            for thread in threads:
                thread.join()

    def _keep_in_touch(self) -> bool:
        """Whether any job is running."""
        try:
            reply = self._contact(wanted=self._threads - len(self._held))
        except (httpx.HTTPError, ParseError) as error:
            reason = _reason(error)
            if not self._host_id:
                raise AprioriError(
                    f"no project answers at {self._http.base_url} ({reason}); check the URL and `serve`"
                ) from None
            logger.warning("The project does not answer (%s); trying again.", reason)
            time.sleep(_RETRY_SECONDS)
            return True
        self._take_tasks(reply)
        return reply.findtext("running_jobs") != "0"

    def _contact(self, wanted: int) -> Element:
        request = element(
            "scheduler_request",
            element("host_info", p_ncpus=self._threads),
            *map(_report, self._unreported),
            element("other_results", *(element("other_result", name=name) for name in self._held)),
            authenticator=self._token,
            hostid=self._host_id,
            platform_name=protocol.WORKER_PLATFORM,
            cpu_req_instances=wanted,
            code_sign_key=True,
            **{protocol.AUDITS_ONLY: self._audits_only},
        )
        reply = self._post(protocol.SCHEDULER_PATH, request)
        if (refusal := reply.findtext("message")) is not None:
            self._host_id = 0
            raise InputError(refusal)
        if reply.find("running_jobs") is None:
            raise ParseError("its reply is not that of an apriori@home project")
        self._host_id = int(reply.findtext("hostid", self._host_id))
        self._unreported.clear()
        return reply

    def _take_tasks(self, reply: Element) -> None:
        for name in reply.iterfind("result_abort/name"):
            if name.text in self._held:
                self._held[name.text].aborted = True
        files = {file.findtext("name", ""): file for file in reply.iterfind("file_info")}
        # The ticket and the name alone: it calls no other address than the one that it was given.
        paths = {name: "/".join(file.findtext("url", "").split("/")[-2:]) for name, file in files.items()}
        for result in reply.iterfind("result"):
            own = result.findtext("name", "")
            task = _Task(own, result.findtext("wu_name", ""), files[own].findtext("xml_signature", ""), paths)
            self._held[task.name] = task
            self._waiting.put(task)

    def _collect(self, seconds: float) -> bool:
        """Waits for a task to end. Whether one did."""
        try:
            task = self._finished.get(timeout=seconds)
        except queue.Empty:
            return False
        if task is None:
            return False
        del self._held[task.name]
        self._unreported.append(task)
        self.tasks_done += task.exit_status == Exit.SUCCESS
        if isinstance(task.error, MalformedError):
            raise AprioriError(f"cannot use a workunit ({task.error}); install the project's version here")
        return True

    def _leave(self) -> None:
        """Hands back what it holds, so that nobody waits for the leases to run out."""
        for task in self._held.values():
            task.aborted = True
        unfinished = bool(self._held or self._unreported)
        self._held.clear()
        for _ in range(self._threads):
            self._waiting.put(None)
        try:
            if unfinished and self._host_id:
                self._http.timeout = httpx.Timeout(3)
                self._contact(wanted=0)
        except (httpx.HTTPError, ParseError, InputError):
            logger.warning("The project did not take back its tasks; they will soon expire.")
        self._http.close()

    def _serve_tasks(self) -> None:
        tree_of = lru_cache(1)(self._load_tree)  # a tree is for one thread
        while task := self._waiting.get():
            try:
                self._run_task(task, tree_of)
            except (httpx.HTTPError, ParseError) as error:
                logger.warning("Task %s was dropped (%s).", task.name, _reason(error))
                time.sleep(_RETRY_SECONDS)
            except MalformedError as error:
                task.error = error
            except Exception as error:
                if not task.aborted:
                    logger.error("Task %s failed: %r", task.name, error)
                task.error = error
                task.exit_status = Exit.MEMORY_LIMIT if isinstance(error, MemoryError) else Exit.FAILURE
            self._finished.put(task)

    def _run_task(self, task: _Task, tree_of: Callable[[Assignment, str], SearchTree]) -> None:
        workunit = Workunit.decode(self._download(task.paths[task.workunit]))
        tree = tree_of(workunit.assignment, task.paths[workunit.assignment.data.name])
        for step in mine(tree, workunit):
            if task.aborted:
                return
            result = step.result
        content = result.encode()
        while not task.aborted:
            if self._upload(task, content):
                task.exit_status = Exit.SUCCESS
                return
            time.sleep(_RETRY_SECONDS)

    def _load_tree(self, assignment: Assignment, path: str) -> SearchTree:
        with self._downloading:
            data = self._data(path)
        try:
            return load_tree(assignment, data)
        except MalformedError as error:
            # The fault is the job's, and not this installation's, so it must count as a failure.
            raise AprioriError(str(error)) from None

    def _download(self, path: str) -> bytes:
        reply = self._http.get(f"{protocol.DOWNLOAD_PATH}/{path}")
        if reply.status_code == httpx.codes.NOT_FOUND:
            # Unlike other network faults this one will not pass, so it must count as a failure.
            raise FileNotFoundError("the project no longer has a file of this workunit")
        return reply.raise_for_status().content

    def _upload(self, task: _Task, content: bytes) -> bool:
        """False if it is to be tried again. One that is refused for good is reported all the same."""
        fields = element(
            "file_upload",
            element("file_info", name=task.name, xml_signature=task.upload_key),
            nbytes=len(content),
            md5_cksum=hashlib.md5(content).hexdigest(),
            offset=0,
        )
        try:
            reply = self._post(protocol.UPLOAD_PATH, fields + b"<data>\n" + content)
        except (httpx.HTTPError, ParseError):
            return False
        return reply.findtext("status") != "1"

    def _post(self, path: str, body: bytes) -> Element:
        reply: Element = fromstring(self._http.post(path, content=body).raise_for_status().content)
        return reply


def _http_client(url: str) -> httpx.Client:
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise InputError(f"{url!r} is not a project's URL; give the one that `serve` printed")
    is_local, is_plain = address.host in protocol.LOOPBACK_HOSTS, address.scheme == "http"
    if is_plain and not is_local:
        logger.warning("This URL is not https: the token and the data cross the network unencrypted.")
    # Loading the certificates takes longer than a short job, and plain HTTP to this machine needs none.
    return httpx.Client(
        base_url=address, timeout=60, trust_env=not is_local, verify=not (is_local and is_plain)
    )


def _report(task: _Task) -> bytes:
    succeeded = task.exit_status == Exit.SUCCESS
    return element(
        "result",
        name=task.name,
        state=protocol.STATE_UPLOADED if succeeded else protocol.STATE_COMPUTE_ERROR,
        exit_status=task.exit_status.value,
        stderr_out=task.error and repr(task.error),
    )


def _reason(error: Exception) -> str:
    """Without the URL, which may hold the secret name of a file."""
    if isinstance(error, httpx.HTTPStatusError):
        return f"HTTP status {error.response.status_code}"
    return str(error) or type(error).__name__

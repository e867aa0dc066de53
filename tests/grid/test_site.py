"""The project's addresses: accounts, the scheduler, downloads and uploads."""

import hashlib
from dataclasses import replace

import pytest

from apriori_home.grid.protocol import WORKER_PLATFORM, element
from apriori_server.accounts import revoke_account
from apriori_server.builtin import dispatching
from apriori_server.builtin.contact import MAX_REQUEST_BYTES, parse_contact
from apriori_server.settings import Settings
from grid.support import Host, account_page
from shared_data import shared_file


def hex_block(text):
    return bytes.fromhex(text.strip().removesuffix("."))


def test_the_master_page_names_the_scheduler_in_the_first_piece_that_the_client_reads(bench):
    assert f"<scheduler>{bench.http.base_url}scheduler</scheduler>" in bench.http.get("/").text[:255]


@pytest.mark.parametrize("site_settings", [Settings(public_url="https://grid.example.org/mining")])
def test_behind_a_proxy_every_address_is_the_public_one(bench):
    bench.submit()
    reply = bench.host().contact(wanted=1)
    addresses = [found.text for found in [*reply.iter("url"), *reply.iter("upload_url")]]
    assert len(addresses) == 9 and all(
        url.startswith("https://grid.example.org/mining/") for url in addresses
    )


def test_sign_up_is_closed_by_default(bench):
    assert account_page(bench, "create_account.php") == -208
    assert "<account_creation_disabled" in bench.http.get("get_project_config.php").text


@pytest.mark.parametrize("site_settings", [Settings(open_sign_up=True)])
def test_open_sign_up_gives_an_untrusted_key_that_is_not_stored(bench):
    key = account_page(bench, "create_account.php")
    assert account_page(bench, "lookup_account.php") == account_page(bench, "create_account.php") == key
    assert account_page(bench, "lookup_account.php", password="wrong") == -206
    assert account_page(bench, "create_account.php", password="wrong") == -207
    assert account_page(bench, "create_account.php", email="operator") == -205
    assert account_page(bench, "create_account.php", email="a\0@b") == -205
    assert key not in str(bench.sql("SELECT accounts::text FROM accounts"))
    assert Host(bench.http, key).contact().findtext("user_name") == "ada@example.org"
    assert "trusted token" in Host(bench.http, key).contact(platform=WORKER_PLATFORM).findtext("message")


def test_an_account_name_stays_text(bench):
    name = "<a>&'\"; DROP TABLE jobs --%s"
    assert bench.host(name).contact().findtext("user_name") == name


def test_strangers_and_other_platforms_get_a_reason_and_no_work(bench):
    bench.submit()
    for reply, reason in [
        (Host(bench.http, "0" * 32).contact(wanted=1), "unknown"),
        (bench.host().contact(wanted=1, platform="windows_x86_64"), "linux"),
    ]:
        assert reason in reply.findtext("message") and reply.find("result") is None


def test_the_app_is_signed_as_boinc_checks_it(bench):
    bench.submit()
    reply = bench.host().contact(wanted=1)
    file = reply.find("file_info[executable]")
    key = hex_block(reply.findtext("code_sign_key").strip().removeprefix("1024"))
    signature = int.from_bytes(hex_block(file.findtext("file_signature")))
    opened = pow(signature, int.from_bytes(key[128:]), int.from_bytes(key[:128])).to_bytes(128)
    md5 = hashlib.md5(bench.http.get(file.findtext("url")).content).hexdigest()
    assert opened == b"\0\1" + b"\xff" * 93 + b"\0" + md5.encode()


def test_a_host_is_told_its_id_and_the_key_only_once(bench):
    host = bench.host()
    host.contact()
    reply = host.contact(code_sign_key="1024")
    assert reply.find("hostid") is None and reply.find("code_sign_key") is None


def test_replicas_go_to_different_accounts_and_no_further(bench):
    bench.submit()
    first = bench.host()
    assert len(first.fetch()) == 1
    assert not first.fetch() and not Host(bench.http, first.key).fetch()
    assert len(bench.host().fetch()) == 1
    assert not bench.host().fetch()


def test_a_host_cannot_hoard(bench, monkeypatch):
    monkeypatch.setattr(dispatching, "MAX_TASKS_PER_CPU", 1)
    bench.submit(workunits=8)
    host = bench.host()
    assert len(host.fetch(wanted=1, cpu_req_secs=50_000)) == 4
    assert not host.fetch(cpu_req_secs=50_000)


def test_only_the_holder_uploads_or_reports(bench):
    bench.submit()
    holder, other = bench.host(), bench.host()
    (task,), (own,) = holder.fetch(), other.fetch()
    assert other.upload(replace(task, upload_key=own.upload_key), b"x") == -1
    assert not list(bench.project.uploads.iterdir())
    other.id = holder.id
    assert other.report(task, exit_status=1).findtext("result_ack/name") == task.name
    assert bench.sql(f"SELECT state FROM tasks WHERE name = '{task.name}'") == [("sent",)]


def test_a_cut_upload_resumes_and_a_whole_one_never_changes(bench, results_as_files):
    bench.submit()
    host = bench.host()
    (task,) = host.fetch()
    content = task.result().encode()
    assert host.upload(task, content, sent=content[:100]) == 1
    question = f"<data_server_request>\n<get_file_size>{task.name}</get_file_size>\n</data_server_request>\n"
    offset = int(host.post("file_upload_handler", question.encode()).findtext("file_size"))
    assert 0 < offset <= 100
    assert host.upload(task, content, offset=offset) == host.upload(task, b"other") == 0
    assert (bench.project.uploads / task.name).read_bytes() == content


def test_a_small_result_never_changes_either_and_is_gone_once_stored(bench):
    bench.submit()
    host = bench.host(trusted=True)
    (task,) = host.fetch()
    assert host.upload(task, task.result().encode()) == 0
    host.hand_in(task, b"other")
    bench.settle()
    assert bench.status().state == "complete"
    assert bench.sql("SELECT content FROM tasks UNION SELECT content FROM offers") == [(None,)]


def test_bad_uploads_leave_no_result(bench):
    bench.submit()
    host = bench.host()
    (task,) = host.fetch()
    assert host.upload(task, b"abc", sent=b"abd") == 1
    assert host.upload(task, b"abcdef", offset=5) == 1
    assert host.upload(task, b"abc", sent=b"abcd") == -1
    assert host.upload(task, b"abc", nbytes=10**12) == -1
    assert host.upload(task, b"abc", nbytes="many") == -1
    assert host.upload(replace(task, name="../project.json"), b"abc") == -1
    assert host.post("file_upload_handler", b"x" * 10_000).findtext("status") == "-1"
    assert not (bench.project.uploads / task.name).exists()
    assert bench.sql("SELECT content FROM tasks") == [(None,)]


def test_a_revoked_account_is_shut_out_and_its_vote_is_void(bench):
    bench.submit(workunits=2)
    host = bench.host("leaver")
    voted, held, *_ = host.fetch()
    host.hand_in(voted)
    bench.settle()
    with bench.database.transaction() as connection:
        revoke_account(connection, "leaver")
    assert host.upload(held, held.result().encode()) == -1
    assert "revoked" in host.contact(wanted=1).findtext("message")
    bench.work_off(bench.host())
    assert bench.status().workunits_done == 0
    bench.work_off(bench.host())
    assert bench.status().state == "complete"


def test_downloads_resume_and_reach_nothing_else(bench):
    bench.submit()
    host = bench.host()
    (task,) = host.fetch()
    url = host.files[task.workunit.assignment.data.name].findtext("url")
    part = bench.http.get(url, headers={"Range": "bytes=10-"})
    assert (part.status_code, part.content) == (206, task.data[10:])
    for path in (
        "download/",
        "download/nothing",
        "download/..%2Fproject.json",
        "download/%00",
        "project.json",
    ):
        assert bench.http.get(path).status_code == 404


def test_data_is_released_and_long_tasks_are_aborted_when_a_job_is_cancelled(bench):
    bench.submit(workunits=3)
    host = bench.host()
    name = host.fetch()[0].workunit.assignment.data.name
    data = element("file_info", name=name)
    assert host.contact(data).find("delete_file_info") is None
    bench.cancel()
    reply = host.contact(data)
    assert reply.findtext("delete_file_info") == name and reply.find("result_abort") is None
    bench.sql("UPDATE workunits SET seconds = 600")
    assert host.contact().findtext("result_abort/name") in host.held


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 400),
        (b"<other/>", 400),
        (b"<scheduler_request><hostid>nan</hostid></scheduler_request>", 400),
        (b'<!DOCTYPE a [<!ENTITY b "c">]><scheduler_request/>', 400),
        (b"<scheduler_request>" + b"<a>" * 200_000, 400),
        (b"<scheduler_request>" + b"<a>" * 20 + b"</a>" * 20 + b"</scheduler_request>", 400),
        (b" " * (MAX_REQUEST_BYTES + 1), 413),
    ],
    ids=range(7),
)
def test_garbled_requests_are_refused(bench, body, status):
    assert bench.http.post("scheduler", content=body).status_code == status


def test_a_real_report_is_read_though_it_is_not_well_formed():
    body = shared_file("boinc/captures/sched_request_report_malformed.xml").read_bytes()
    body = body.replace(b"Example CPU", b"R&D \xe9").replace(
        b"<name>other</name>", b"</stderr_out> <name>x</name>"
    )
    contact = parse_contact(body)
    states = [report.state for report in contact.reports]
    assert states == ["reported", "failed", "reported", "failed", "failed", "reported"]
    assert contact.reports[4].reason == "exit status 1: ValueError: boom"
    assert (contact.host_id, contact.cpus.count, len(contact.held)) == (7, 30, 3)
    assert contact.sticky_files == ["in_main_sticky18"]

"""Who may have what, and the limits on what strangers send."""

import errno
import gzip
import json
import os
import socket
import time

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from apriori_home.grid.protocol import element
from apriori_server import throttle
from apriori_server.accounts import admit_account, revoke_account
from apriori_server.builtin import dispatching, scheduler, traffic, uploads
from apriori_server.builtin.downloads import ticket
from apriori_server.settings import Settings
from grid.support import (
    BASKETS,
    PATIENCE_SECONDS,
    Host,
    account_page,
    made_baskets,
    mined_locally,
    wait_until,
)

TOO_OFTEN = -199


@pytest.fixture
def site_settings():
    return Settings(open_sign_up=True)


def stranger(bench):
    return Host(bench.http, account_page(bench, "create_account.php"))


def test_a_stranger_gets_public_jobs_and_no_file_of_another(bench):
    bench.submit("private")
    outsider, insider = stranger(bench), bench.host("insider")
    assert not outsider.fetch() and outsider.contact().findtext("running_jobs") == "0"
    assert "not --public" in bench.status("private").remark
    (secret,) = insider.fetch()
    bench.submit("public", made_baskets(seed=2), order={"public": True})
    (task,) = outsider.fetch()
    assert task.data != secret.data

    ((account_id, key_hash),) = bench.sql("SELECT id, key_hash FROM accounts WHERE NOT invited")
    own_folder = outsider.files[task.workunit.name].findtext("url").rpartition("/")[0]
    for name in (secret.workunit.name, secret.workunit.assignment.data.name):
        forged = ticket(account_id, bytes(key_hash), name)
        insiders = insider.files[name].findtext("url")
        for url in (f"download/{name}", f"{own_folder}/{name}", f"download/{forged}/{name}"):
            assert bench.http.get(url).status_code == 404
        assert bench.http.get(f"{insiders.rpartition('-')[0]}-{'0' * 32}/{name}").status_code == 404
        assert bench.http.get(insiders).status_code == 200

    with bench.database.transaction() as connection:
        revoke_account(connection, "insider")
        admit_account(connection, "ada@example.org")
    assert bench.http.get(insiders).status_code == 404
    assert outsider.fetch()[0].data == secret.data


def test_a_finished_jobs_data_cannot_be_downloaded_and_leftovers_are_removed(bench):
    bench.submit()
    host = bench.host(trusted=True)
    (task,) = host.fetch()
    data = task.workunit.assignment.data.name
    url, kept = host.files[data].findtext("url"), set(bench.project.downloads.iterdir())
    host.hand_in(task)
    for name in ("data_of_a_killed_submit", "data_being_submitted"):
        (bench.project.downloads / name).touch()
    for path in [*kept, bench.project.downloads / "data_of_a_killed_submit"]:
        os.utime(path, (0, time.time() - 7200))
    bench.settle()
    assert bench.http.get(url).status_code == 404 and not list(bench.project.uploads.iterdir())
    assert set(bench.project.downloads.iterdir()) == kept | {bench.project.downloads / "data_being_submitted"}


def test_a_stranger_cannot_hoard_through_many_hosts(bench, monkeypatch):
    monkeypatch.setattr(dispatching, "STRANGERS_TASKS", 5)
    monkeypatch.setattr(scheduler, "NEW_HOSTS_A_DAY", 3)
    bench.submit(workunits=20, order={"public": True})
    key = stranger(bench).key
    assert [len(Host(bench.http, key).fetch(wanted=3)) for _ in range(3)] == [3, 2, 0]
    assert "new hosts a day" in Host(bench.http, key).contact().findtext("message")


def test_sign_up_and_log_in_are_limited(bench, monkeypatch):
    for limit, most in [
        ("SIGN_UPS_PER_ADDRESS", 3),
        ("LOG_INS_PER_ACCOUNT", 1),
        ("FIRST_TRIES_PER_ACCOUNT", 2),
    ]:
        monkeypatch.setattr(throttle, limit, throttle.parse(f"{most} per hour"))
    monkeypatch.setattr(throttle, "LOG_INS_PER_ADDRESS", throttle.parse("4 per hour"))

    def answers(page, emails, addresses):
        return [
            account_page(bench, page, email=f"{email}@example.org", **{"X-Forwarded-For": address})
            == TOO_OFTEN
            for email, address in zip(emails, addresses, strict=False)
        ]

    one_subscriber = [f"2001:db8::{number}" for number in range(1, 9)]
    assert answers("create_account.php", "abcd", one_subscriber) == [False] * 3 + [True]
    assert answers("lookup_account.php", "efghi", ["192.0.2.1"] * 9) == [False] * 4 + [True]
    assert answers("lookup_account.php", "zzzz", [f"198.51.100.{n}" for n in range(9)]) == [False] * 3 + [
        True
    ]


@pytest.mark.parametrize("path", ["scheduler", "file_upload_handler"])
def test_nothing_is_decompressed(bench, path):
    bomb = gzip.compress(bytes(1 << 24))
    assert bench.http.post(path, content=bomb, headers={"Content-Encoding": "gzip"}).status_code == 415


def test_large_requests_cannot_fill_the_memory_or_keep_small_ones_out(bench, monkeypatch):
    monkeypatch.setattr(traffic, "MAX_BUFFERED_BYTES", 300_000)
    host, large = bench.host(), element("padding", text=" " * 200_000)

    def is_refused():
        try:
            return not host.contact(large)
        except httpx.HTTPStatusError as error:
            return error.response.status_code == 503

    with socket.create_connection((bench.http.base_url.host, bench.http.base_url.port)) as slow:
        slow.sendall(
            b"POST /scheduler HTTP/1.1\r\nHost: x\r\nContent-Length: 999999\r\n\r\n" + b" " * 200_000
        )
        time.sleep(0.5)
        wait_until(is_refused)
        assert host.contact().find("message") is None
    wait_until(lambda: not is_refused())


def test_a_full_disk_costs_no_work(bench, monkeypatch, results_as_files):
    def no_room(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    bench.submit()
    host = bench.host(trusted=True)
    (task,) = host.fetch()
    with monkeypatch.context() as patch:
        patch.setattr(uploads.os, "fsync", no_room)
        assert host.upload(task, task.result().encode()) == 1
    bench.settle()
    host.hand_in(task)
    bench.settle()
    assert sorted(bench.job().itemsets()) == mined_locally(min_count=6)
    assert bench.sql("SELECT state FROM tasks") == [("valid",)]


def test_metrics_health_and_logs_show_the_figures_and_no_secret(run, tmp_path):
    (file := tmp_path / "baskets.txt").write_text("".join(f"{' '.join(basket)}\n" for basket in BASKETS))
    run("submit", file, "--min-count", 6, "--name", "secret-name", "--verify", "full", "--workunits", 3)
    keys = [run("account", "add", name).stdout.strip() for name in ("one", "two")]
    token = run("account", "add", "prometheus", "--trusted").stdout.strip()
    with run.started("serve", "--port", 0, "--log-format", "json") as server:
        url = json.loads(server.stderr.readline())["message"].split()[1]
        with httpx.Client(base_url=url, trust_env=False, verify=False) as http:
            hosts = [Host(http, key) for key in keys]
            tasks = [(host, task) for host in hosts for task in host.fetch()]
            for host, task in tasks:
                host.hand_in(task)
            assert "verification full" in run("status", "--wait").stdout

            def metrics(key):
                return http.get("metrics", headers={"Authorization": f"Bearer {key}"}).text

            def figures():
                families = text_string_to_metric_families(metrics(token))
                found = {sample.name: sample.value for family in families for sample in family.samples}
                return found["apriori_jobs_running"] == found["apriori_workunits_unsent"] == 0 and found

            found = wait_until(figures)
            assert http.get("health").json() == {"healthy": True, "faults": []}
            assert "secret-name" not in metrics(token)
            for public in (http.get("metrics").text, metrics(keys[0])):
                assert "workunits_merged" in public and "itemsets_stored" not in public
        server.terminate()
        _, log = server.communicate(timeout=PATIENCE_SECONDS)
    assert found["apriori_itemsets_stored_total"] == len(mined_locally(min_count=6))
    assert found["apriori_audits_passed_total"] == found["apriori_workunits_merged_total"] == len(tasks) / 2
    assert found["apriori_scheduler_seconds_count"] > len(tasks)
    assert {"host_attached", "job_complete"} <= {json.loads(line)["event"] for line in log.splitlines()}
    assert not any(secret in log for secret in [*keys, *(task.upload_key for _, task in tasks)])
    manifest = json.loads(run("manifest", "secret-name").stdout)
    assert manifest["data"]["file"] == "baskets.txt" and manifest["verification"]["mode"] == "full"

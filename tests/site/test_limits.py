"""What one stranger can take from others, and what stays of one who has left."""

import logging
import socket
import time
from contextlib import suppress

import pytest
from limits import parse

from apriori_server import accounts, connections, invitations, throttle
from browsing import PASSWORD, invitation, is_logged_in, join, send
from grid.support import PATIENCE_SECONDS, account_page

EMAIL = "ada@example.org"
GET = b"GET /health HTTP/1.1\r\nHost: here\r\n"


def answer_until_closed(bench, request):
    answer = b""
    address = bench.http.base_url.host, bench.http.base_url.port
    with socket.create_connection(address, PATIENCE_SECONDS) as connection, suppress(ConnectionError):
        connection.sendall(request)
        while piece := connection.recv(1 << 16):
            answer += piece
    return answer


@pytest.mark.parametrize(
    "start",
    [
        GET + b"Cookie: ",
        b"POST /login HTTP/1.1\r\nHost: here\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nAfter: ",
    ],
    ids=["header", "trailer"],
)
def test_an_oversized_header_is_not_read_to_its_end(bench, start):
    answer = answer_until_closed(bench, start + b"x" * (4 << 20) + b"\r\nConnection: close\r\n\r\n")
    assert answer == b""
    assert bench.http.get("health", headers={"Cookie": "x" * 30_000}).status_code == 200


def test_requests_cannot_pile_up_on_one_connection(bench):
    def answered(requests):
        pile = (GET + b"\r\n") * (requests - 1) + GET + b"Connection: close\r\n\r\n"
        return answer_until_closed(bench, pile).count(b"HTTP/1.1 200")

    assert answered(3) == 3 and answered(500) < 500


@pytest.mark.parametrize("sent", [b"", GET], ids=["nothing", "half"])
def test_a_connection_that_brings_no_request_is_closed(bench, monkeypatch, sent):
    monkeypatch.setattr(connections, "IDLE_SECONDS", 0.1)
    assert answer_until_closed(bench, sent) == b""


def test_an_address_with_thousands_of_parameters_is_refused(bench):
    for path in ("account", "leaderboard"):
        response = bench.http.get(f"{path}?" + "&".join(f"{number:x}" for number in range(10_000)))
        assert response.status_code == 400 and "100 parameters" in response.text


def test_a_few_addresses_cannot_lock_an_account_out(bench, client_of, monkeypatch):
    join(client_of(), invitation(bench, "operator"))
    monkeypatch.setattr(throttle, "LOG_INS_PER_ACCOUNT", parse("1 per hour"))
    for number, allowed in enumerate([4, 3, 3]):
        stranger = {"X-Forwarded-For": f"192.0.2.{number}"}
        guesses = [account_page(bench, "lookup_account.php", "wrong", **stranger) for _ in range(5)]
        assert guesses == [-206] * allowed + [-199] * (5 - allowed)
    assert send(client_of(), "login", email=EMAIL, password=PASSWORD).status_code == 303


def test_a_link_opens_an_account_that_guesses_have_locked(bench, client_of, monkeypatch):
    join(client_of(), invitation(bench, "operator"))
    monkeypatch.setattr(throttle, "LOG_INS_PER_ACCOUNT", parse("1 per hour"))
    monkeypatch.setattr(throttle, "FIRST_TRIES_PER_ACCOUNT", parse("0 per hour"))
    assert [account_page(bench, "lookup_account.php", "wrong") for _ in range(2)] == [-206, -199]
    with bench.database.transaction() as connection:
        link = invitations.link_to_account(connection, "/", EMAIL)
    send(client := client_of(), "invitation/accept", token=link, password="a new password")
    assert is_logged_in(client)


def test_a_slow_request_outlasts_the_limit_on_idling(bench, monkeypatch):
    monkeypatch.setattr(connections, "IDLE_SECONDS", 1)

    def slowly():
        yield b"<scheduler_request>"
        time.sleep(2.2)
        yield b"</scheduler_request>"

    assert bench.http.post("scheduler", content=slowly()).status_code == 200


def test_no_table_and_no_log_recalls_a_deleted_account(bench, caplog):
    caplog.set_level(logging.INFO)
    bench.submit()
    for host in (bench.host(EMAIL), bench.host()):
        host.report(host.fetch(wanted=1)[0], exit_status=198, stderr="MemoryError: /home/ada/boinc")
    bench.settle()
    with bench.database.transaction() as connection:
        accounts.delete_account(connection, EMAIL)
    bench.sql("UPDATE tasks SET reason = NULL WHERE account_id > 2")  # the other one's, which may stay
    tables = bench.sql("SELECT tablename FROM pg_tables WHERE schemaname = current_schema")
    contents = {table: str(bench.sql(f"SELECT row::text FROM {table} AS row")) for (table,) in tables}
    contents["the log"] = caplog.text
    assert "erased" in contents["tasks"] and "has attached" in caplog.text
    assert [place for place, text in contents.items() if EMAIL in text or "/home/ada" in text] == []

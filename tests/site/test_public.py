"""What anyone may read: the export, the status and the master page."""

import gzip

import pytest

from apriori_home.store.postgres.database import DatabaseUnavailableError
from apriori_server.settings import Settings
from apriori_server.site.cache import Cache
from browsing import HTML, send, xml


def exported(bench, name):
    return xml(gzip.decompress(bench.http.get(f"stats/{name}.gz").raise_for_status().content))


def test_the_export_and_the_status_agree_with_the_standings(bench, client_of):
    bench.submit(workunits=3)
    named, nameless, shy = hosts = [bench.host(f"{name}@example.org") for name in "abc"]
    named.do_work(wanted=1)
    nameless.do_work(wanted=1)
    bench.work_off(shy, named)
    for host, profile in [(named, {"display_name": HTML, "listed": "on"}), (shy, {"display_name": "Shy"})]:
        client = client_of()
        send(client, "login/key", key=host.key)
        assert send(client, "account/profile", **profile).status_code == 303
    credit = dict(bench.sql("SELECT account_id, credit FROM standings WHERE host_id = 0"))
    users = exported(bench, "user")
    assert {user.findtext("name"): user.findtext("total_credit") for user in users} == {
        HTML: f"{credit[2]:f}",
        "Volunteer 3": f"{credit[3]:f}",
    }
    assert {int(host.findtext("id")) for host in exported(bench, "host")} == {named.id, nameless.id}
    assert [user.findtext("id") for user in exported(bench, "user_deleted")] == ["4"]
    assert len(exported(bench, "team")) == 0
    assert xml(bench.http.get("stats/tables.xml").content).findtext("nusers_total") == "2"
    leaderboard = bench.http.get("leaderboard").text
    assert "Volunteer 3" in leaderboard and "Shy" not in leaderboard and "@example" not in leaderboard
    status = xml(bench.http.get("server_status.php?xml=1").content)
    assert status.findtext("database_file_states/users_with_credit") == str(len(hosts))
    assert status.findtext("database_file_states/results_in_progress") == "0"


@pytest.mark.parametrize("site_settings", [Settings(cache_seconds=1000)])
def test_asking_again_costs_the_database_nothing(bench, monkeypatch):
    paths = ["", "leaderboard", "server_status.php", "stats/user.gz"]
    assert all(bench.http.get(path).status_code == 200 for path in paths)
    monkeypatch.setattr(bench.database, "transaction", None)
    assert all(bench.http.get(f"{path}?page=2&other").status_code == 200 for path in paths)


def test_without_the_database_the_master_page_still_names_the_scheduler(bench, monkeypatch):
    def fail():
        raise DatabaseUnavailableError("no socket in /private/folder")

    monkeypatch.setattr(bench.database, "transaction", fail)
    assert "</scheduler>" in bench.http.get("").text[:255]
    response = bench.http.get("leaderboard")
    assert response.status_code == 503 and "/private" not in response.text


def test_the_managers_buttons_lead_to_their_pages(bench, client_of):
    volunteer = client_of("volunteer")
    links = bench.host().contact().findall("gui_urls/gui_url")
    assert len(links) == 3
    for link in links:
        assert f"<title>{link.findtext('name')}" in volunteer.get(link.findtext("url")).text


def test_the_cache_forgets_what_was_not_asked_for_longest():
    cache = Cache(1000)
    for number in range(1000):
        assert cache.get("often", lambda number=number: number) == 0
        cache.get(number, lambda: "old")
    assert [cache.get(key, lambda: "new") for key in (999, 0)] == ["old", "new"]

"""Who may have each address, and what protects the forms."""

import re

import pytest
from starlette.routing import Route

from apriori_home.store.jobs.lifecycle import set_published
from apriori_server.settings import Settings
from apriori_server.site.routes import ROUTES
from apriori_server.site.security import MAX_FORM_BYTES
from browsing import form_token, invitation, is_logged_in, join, send

ROLES = [None, "volunteer", "analyst", "operator"]
SECRET = "secret"
# Written out apart from the routes. Whatever none of these matches is for operators.
LEAST_ROLE = {
    None: r"/|/(leaderboard|jobs|login.*|signup|invitation.*|stats/.*|\w+\.php)",
    "volunteer": r"/(account.*|logout)",
    "analyst": r"/jobs/1(/(?!cancel|publish|unpublish).*)?",
}


def addresses(method):
    routes = [route for route in ROUTES if isinstance(route, Route) and method in route.methods]
    return [re.sub(r"{.*?}", lambda part: "1" if ":int" in part[0] else "tables.xml", r.path) for r in routes]


def may(role, path):
    least = next((role for role, paths in LEAST_ROLE.items() if re.fullmatch(paths, path)), "operator")
    return ROLES.index(role) >= ROLES.index(least)


def is_turned_away(response, role):
    if role is None:
        return (
            response.headers.get("location", "").split("?")[0] == "/login"
            and "new=1" not in response.headers["location"]
        )
    return "This is for the project" in response.text or "or it is private" in response.text


@pytest.fixture
def private_job(bench):
    bench.submit(f"{SECRET}-job", [[f"{SECRET}-a", f"{SECRET}-b"]] * 9, min_count=2, require=[f"{SECRET}-a"])
    bench.work_off(bench.host(f"{SECRET}@example.org"), bench.host())


def test_each_role_gets_its_pages_and_no_others(private_job, client_of):
    for role in ROLES:
        client = client_of(role)
        for path in addresses("GET"):
            response = client.get(path)
            assert response.status_code < 500 and is_turned_away(response, role) != may(role, path), path
            assert "frame-ancestors 'none'" in response.headers["content-security-policy"]
            assert response.headers["referrer-policy"] == "no-referrer"
            assert role in ROLES[2:] or SECRET not in response.text, path


def test_each_role_may_send_its_forms_and_no_others(bench, client_of):
    bench.submit()
    for role in ROLES:
        client = client_of(role)
        for path in sorted(addresses("POST"), key=lambda path: path == "/logout"):
            response = send(client, path)
            assert response.status_code < 500 and is_turned_away(response, role) != may(role, path), path
        assert bench.status().state == ("cancelled" if role == "operator" else "running")


def test_no_form_is_taken_from_another_site(bench, client_of):
    bench.submit()
    operator = client_of("operator")
    own, foreign = form_token(operator), form_token(client_of("operator"))
    for path in addresses("POST"):
        for token, origin in [
            ("", "same-origin"),
            (foreign, "same-origin"),
            ("é", "none"),
            (own, "same-site"),
        ]:
            response = operator.post(path, data={"csrf": token}, headers={"Sec-Fetch-Site": origin})
            assert response.status_code == 403 and "another site" in response.text, path
    assert bench.status().state == "running" and is_logged_in(operator)


def test_a_published_job_is_anyones_until_it_is_private_again(bench, private_job, client_of):
    visitors = [client_of(), client_of("volunteer")]
    set_published(bench.database, f"{SECRET}-job", True)
    assert all(SECRET in client.get(path).text for client in visitors for path in ("jobs", "jobs/1"))
    set_published(bench.database, f"{SECRET}-job", False)
    for client in visitors:
        assert SECRET not in client.get("jobs").text
        assert client.get("jobs/1").status_code == client.get("jobs/2").status_code != 200


def test_bad_input_gets_a_page_that_says_so(client_of):
    client = client_of("operator")
    for path, status in {
        "grid?page=0": 400,
        "grid?page=x": 400,
        f"grid?page={10**30}": 400,
        "grid?page=999999999": 200,
        "leaderboard?page=2&self=1&path=2": 200,
        f"jobs/{10**30}": 404,
        "login?next=%00": 400,
        "stats/other": 404,
        "jobs/": 404,
        "account/key": 405,
    }.items():
        response = client.get(path)
        assert response.status_code == status and "<main" in response.text, path
    assert send(client, "login", email="x" * MAX_FORM_BYTES).status_code == 413
    assert send(client, "grid/invitations", role="king").status_code == 400
    assert client.get("static/..%2Fvisit.py").status_code == client.get("static/%00").status_code == 404


@pytest.mark.parametrize("site_settings", [Settings(public_url="https://grid.example.org/mining")])
def test_behind_a_proxy_links_and_cookies_have_its_prefix(bench, client_of):
    bench.submit()
    operator = client_of("operator")
    for path in addresses("GET"):
        for link in re.findall(r' (?:href|src|action)="(.*?)"', operator.get(path).text):
            assert link.startswith(("/mining/", "#", "https://boinc.berkeley.edu/")), (path, link)
    stranger = client_of()
    assert stranger.get("account/tasks").headers["location"] == "/mining/login?next=account%2Ftasks"
    cookie = stranger.get("login").headers["set-cookie"].lower().split("; ")
    assert {"path=/mining/", "secure", "httponly", "samesite=lax"} <= set(cookie)
    assert "set-cookie" not in stranger.get("").headers


def test_logging_in_leads_only_to_pages_of_this_site(bench, client_of):
    client = client_of()
    join(client, invitation(bench))
    elsewhere = ["//example.org", "/\\example.org", "https://example.org", "a/../../b", "jobs\r\nX: y"]
    for wanted, place in [("jobs?page=2", "/jobs?page=2"), *((each, "/account") for each in elsewhere)]:
        assert join(client, invitation(bench), next=wanted).headers["location"] == place

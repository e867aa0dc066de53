"""A volunteer and an operator go through the site in a browser."""

import pytest
from playwright.sync_api import expect

from apriori_home.store.jobs.lifecycle import fail_job, find_job
from apriori_server.settings import Settings
from browsing import HTML, PASSWORD, invitation, overflows
from grid import lies
from grid.support import PATIENCE_SECONDS, Host, account_page

expect.set_options(timeout=PATIENCE_SECONDS * 100)


def press(page, name):
    page.get_by_role("link", name=name, exact=True).or_(
        page.get_by_role("button", name=name, exact=True)
    ).click()


def shows(page, *texts):
    for text in texts:
        expect(page.locator("main")).to_contain_text(text)
    assert not overflows(page)


def make_account(page):
    page.get_by_label("E-mail address").fill("Ada@example.org")
    page.get_by_label("Public name").fill(HTML)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")


@pytest.mark.parametrize("site_settings", [Settings(open_sign_up=True, cache_seconds=0)])
def test_a_volunteer_joins_works_and_leaves_on_a_phone(bench, page_of):
    page = page_of(phone=True)
    page.goto("leaderboard")
    shows(page, "Nobody is here yet")
    press(page, "Join")
    shows(page, "Join in three steps", str(bench.http.base_url))
    press(page, "Sign up")
    make_account(page)
    shows(page, HTML, "No computer yet")
    press(page, "Tasks")
    shows(page, "No tasks")

    bench.submit("private name", workunits=4, order={"public": True})
    host = Host(bench.http, account_page(bench, "lookup_account.php", PASSWORD))
    good, garbled, crashed, *_ = host.fetch()
    host.hand_in(good)
    host.hand_in(garbled, b"garbage")
    host.report(crashed, exit_status=1, stderr=f"ValueError: {HTML}")
    bench.host().do_work()
    bench.settle()
    page.reload()
    shows(page, "valid", "in progress")
    assert "private name" not in page.content()
    press(page, "Failed or rejected")
    reasons = bench.sql("SELECT reason FROM tasks WHERE state IN ('invalid', 'failed')")
    shows(page, "rejected", *(reason[1:] for (reason,) in reasons))
    expect(page.locator("tbody tr")).to_have_count(2)
    press(page, "Overview")
    shows(page, f"Host {host.id}", "x86_64-pc-linux-gnu")
    press(page, "Leaderboard")
    expect(page.get_by_role("row").filter(has_text=HTML)).to_contain_text("you")

    press(page, "Account")
    press(page, "Log out")
    page.goto("account/settings")
    page.get_by_label("E-mail address").fill("ada@example.org")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.locator("#for-deleting").fill(PASSWORD)
    press(page, "Delete my account")
    shows(page, "Your account is deleted")
    press(page, "Leaderboard")
    expect(page.locator("tbody tr")).to_have_count(1)


def test_an_operator_watches_publishes_and_cancels(bench, page_of):
    page, asked, link = page_of(), [], invitation(bench, "operator")
    page.on("request", lambda request: asked.append(request.url.partition("#")[0] + str(request.headers)))
    page.goto(link)
    make_account(page)
    shows(page, "No jobs yet")
    assert link.partition("#")[2] not in str(asked)
    press(page, "Grid")
    for tab, words in {"Hosts": "No host", "Errors": "No errors", "Audits": "No audits"}.items():
        press(page, tab)
        shows(page, words)

    bench.submit(HTML, workunits=4, order={"audit_rate": 1})
    press(page, "Jobs")
    press(page, HTML)
    shows(page, "running", "0%", "Unknown")
    expect(page.locator(".cells svg")).to_have_count(12)
    expect(page.locator(".cells .done")).to_have_count(0)

    page.set_viewport_size({"width": 800, "height": 400})
    page.get_by_role("link", name="Cancel job").focus()
    scrolled = page.evaluate("scrollY")
    liar, *honest = bench.host(f"{HTML} liar"), bench.host(), bench.host()
    lied_about, *_ = liar.fetch()
    liar.hand_in(lied_about, lies.wrong_counts(lied_about.result()).encode())
    bench.settle()
    for host in honest:
        host.do_work()
    bench.settle()
    shows(page, "at the present speed")
    expect(page.locator(".cells .done")).to_have_count(12)
    expect(page.get_by_role("link", name="Cancel job")).to_be_focused()
    assert scrolled > 0 and page.evaluate("scrollY") > 0

    bench.work_off(*honest)
    shows(page, "complete", f"Itemsets{bench.status(HTML).itemsets:,}", "audits passed")
    expect(page.locator("#live")).to_have_count(0)
    press(page, "Publish…")
    press(page, "Publish")
    shows(page, "published")
    stranger = page_of()
    stranger.goto("jobs")
    press(stranger, HTML)
    shows(stranger, "complete")
    press(page, "Make private")
    shows(page, "Publish…")
    stranger.reload()
    shows(stranger, "Log in")

    press(page, "Grid")
    for tab, words in {
        "Errors": "false count",
        "Audits": "passed",
        "Convictions": HTML,
        "People": "caught",
    }.items():
        press(page, tab)
        shows(page, words)

    bench.submit("unwanted")
    press(page, "Jobs")
    press(page, "unwanted")
    press(page, "Cancel job…")
    assert bench.status("unwanted").state == "running"
    press(page, "Cancel the job")
    shows(page, "was cancelled")

    bench.submit("doomed")
    with bench.database.transaction() as connection:
        fail_job(connection, bench.grid, find_job(connection, "doomed"), f"its host said {HTML}")
    press(page, "Jobs")
    press(page, "doomed")
    shows(page, "This job failed", HTML)


def test_an_invitation_can_be_pasted_where_scripts_are_off(bench, page_of):
    page, link = page_of(java_script_enabled=False), invitation(bench, "analyst")
    page.goto(link)
    page.get_by_label("The link").fill(link)
    page.keyboard.press("Enter")
    make_account(page)
    expect(page.locator("main")).to_contain_text("No jobs yet")

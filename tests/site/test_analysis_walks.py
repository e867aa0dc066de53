"""An analyst in a browser, with a job in each state and a label made of HTML."""

import json

from playwright.sync_api import expect

import apriori_home as ah
from apriori_home.store.jobs.lifecycle import set_published
from apriori_home.store.jobs.revoking import reopen_job
from browsing import HTML, overflows
from grid.support import PATIENCE_SECONDS, Commands

BASKETS = [[HTML, "Milk"]] * 4 + [["tea", "jam, red", "Milk"]] * 3 + [["tea", "jam, red"], ["tea"], ["Milk"]]


def column(page, number=1):
    return [cell.strip() for cell in page.locator(f"tbody td:nth-child({number})").all_inner_texts()]


def follow(page, locator):
    with page.expect_navigation():
        locator.press("Enter")


def link(page, name):
    return page.get_by_role("link", name=name, exact=True).first


def search(page, text):
    page.locator("#item").fill(text)
    follow(page, page.locator("#item"))


def test_from_a_running_job_to_rules_and_a_basket(bench, page_of):
    bench.submit(HTML, BASKETS, min_count=2)
    page = page_of("analyst")
    page.goto("jobs/1/itemsets")
    assert "There is no result yet" in page.inner_text("main")
    bench.work_off()
    page.goto("jobs/1")
    follow(page, link(page, "Itemsets"))
    found = ah.mine(BASKETS, min_count=2)
    assert sorted(column(page)) == sorted(" ".join(items) for items, _ in found)
    assert page.get_by_role("img", name=f"Itemsets by length. {len(found)} in all.").is_visible()

    page.locator("#item").press_sequentially("img")
    expect(page.locator("datalist option")).to_have_attribute("value", HTML, timeout=PATIENCE_SECONDS * 100)
    follow(page, page.locator("#item"))
    assert not column(page)
    follow(page, link(page, HTML))
    assert column(page) == [HTML, f"{HTML} Milk"]
    with page.expect_download() as started:
        link(page, "JSON Lines").click()
    assert started.value.suggested_filename == "img-src-x-onerror-alert-1-amp-itemsets-search.jsonl"
    lines = started.value.path().read_text().splitlines()
    assert sorted(json.loads(line)["items"] for line in lines) == [[HTML], [HTML, "Milk"]]

    follow(page, link(page, "Basket"))
    follow(page, link(page, "Find rules"))
    page.get_by_label("Least confidence").fill("lots")
    follow(page, page.get_by_label("Least confidence"))
    assert "'lots' is not a number" in page.get_by_role("alert").inner_text()
    page.get_by_label("Least confidence").fill("60%")
    follow(page, page.get_by_label("Least confidence"))
    page.locator("#graph").wait_for()  # the page keeps itself up to date
    assert column(page) == [" ".join(rule.antecedent) for rule in found.rules(min_confidence=0.6).ranked()]
    assert "confidence at least 60%." in page.inner_text("main")
    with page.expect_navigation():
        page.locator("#graph").get_by_role("link", name=HTML).click()
    assert (column(page), column(page, 2)) == ([HTML], ["Milk"])

    follow(page, link(page, "Basket"))
    search(page, "TEA")
    assert column(page) == ["jam, red", "Milk"]
    follow(page, link(page, "jam, red"))
    assert column(page) == ["Milk"]

    with bench.database.transaction() as connection:
        reopen_job(connection, connection.exec_driver_sql("SELECT * FROM jobs").one())
    assert page.reload().status == 409 and "Milk" not in page.inner_text("main")


def test_a_visitor_reads_a_published_job_on_a_phone_without_scripts(bench, page_of):
    bench.submit("job", [[*basket, "w" * 400] for basket in BASKETS], min_count=2)
    bench.work_off()
    set_published(bench.database, "job", True)
    page = page_of(phone=True, java_script_enabled=False)
    page.goto("jobs/1/rules")
    assert "no rules yet" in page.inner_text("main") and not page.locator("form").count()
    bench.job().save_rules(min_confidence=0.6)
    for tab in ("Itemsets", "Basket", "Rules"):
        follow(page, link(page, tab))
        search(page, "milk, teea")
        follow(page, page.get_by_role("status").get_by_role("link", name="tea"))
        assert page.locator(".choice bdi").all_inner_texts() == ["Milk", "tea"]
        assert column(page) and not overflows(page) and not page.locator("form[method=post]").count()
    page.get_by_label("Side").select_option("then")
    search(page, "")
    assert all("Milk" in cell and "tea" in cell for cell in column(page, 2))


def test_jobs_with_less_to_show(bench, page_of, tmp_path):
    bench.submit("counted", BASKETS, listing=False, min_count=2)
    bench.submit("empty", BASKETS, min_count=10)
    bench.work_off()
    bench.submit("failed", BASKETS, min_count=2)
    bench.sql("UPDATE jobs SET state = 'failed', failure = 'x', finished_at = now() WHERE name = 'failed'")
    (file := tmp_path / "till.jsonl").write_text("".join(json.dumps(basket) + "\n" for basket in BASKETS))
    Commands()("stream", file, "--min-support", "40%", "--name", "till", "--project", bench.project.folder)
    page = page_of("analyst", color_scheme="dark")
    for path, said in {
        "1/itemsets": "did not list them",
        "1/rules": "It only counted",
        "2/itemsets": "There are no itemsets",
        "2/basket": "nothing to suggest",
        "3/itemsets": "The job failed",
        "4/rules": "rules need exact counts",
        "4/itemsets": "estimates from a stream",
    }.items():
        page.goto(f"jobs/{path}")
        assert said in page.inner_text("main"), path
    assert bench.job("till").itemsets().plot().description == page.locator(".plot").get_attribute(
        "aria-label"
    )
    assert page.get_by_role("img", name="Estimated itemsets by length").is_visible()
    assert page.locator("th").all_inner_texts() == ["Items", "Count", "Error", "Support"]
    with page.expect_download() as started:
        link(page, "CSV").click()
    assert started.value.suggested_filename == "till-estimated-itemsets.csv"
    assert started.value.path().read_text().startswith("items,count,support,estimated,error\n")

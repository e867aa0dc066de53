"""Reports as the commands write them, and as a browser shows them."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import apriori_home as ah
from browsing import HTML, overflows
from grid.support import Commands, made_baskets

ROOT = Path(__file__).resolve().parents[2]
BASKETS = [[HTML, "milk"]] * 4 + [["tea", "jam", "milk"]] * 3 + [["tea", "jam"], ["tea"], ["milk"]]

# The name `site` is Python's own, so those fixtures cannot be imported.
_fixtures = runpy.run_path(str(ROOT / "tests/site/conftest.py"))
browser, new_page = _fixtures["browser"], _fixtures["new_page"]
command = Commands()


def saved(folder, baskets):
    path = folder / "shop.jsonl"
    path.write_text("".join(json.dumps(basket) + "\n" for basket in baskets))
    return path


def column(page, number):
    return page.locator(f"#result tbody tr:visible td:nth-child({number})").all_inner_texts()


def test_a_report_of_rules_loads_nothing_and_can_be_explored(tmp_path, new_page):
    report = tmp_path / "report.html"
    done = command(
        "rules", saved(tmp_path, BASKETS), "--min-count", 2, "--min-confidence", "60%", "-o", report
    )
    expected = list(ah.mine(BASKETS, min_count=2).rules(min_confidence=0.6).ranked())
    page, requests = new_page(phone=True), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    assert "confidence at least 60%; from all itemsets, count at least 2" in page.inner_text("header")
    assert page.locator("dd").all_inner_texts() == [str(len(expected)), "10", "4"]
    assert [cell.strip() for cell in column(page, 1)] == [" ".join(rule.antecedent) for rule in expected]
    assert "top" not in done.stderr and not page.get_by_role("note").count() and not overflows(page)

    page.get_by_role("link", name=HTML).first.press("Enter")
    graph = page.locator(".graphs figure:visible svg")
    assert graph.get_attribute("aria-label") == f"Rule graph. The top 1 rule by lift with “{HTML}”."
    page.get_by_role("button", name="Count").click()
    assert column(page, 3) == sorted((str(rule.count) for rule in expected), reverse=True)
    page.get_by_role("searchbox").fill("IMG")
    assert column(page, 3) == ["4"]
    assert requests == [report.as_uri()]


def test_a_shortened_report_says_so_and_plots_the_whole(tmp_path, new_page):
    baskets, report = made_baskets(items=14), tmp_path / "report.HTML"
    done = command("mine", saved(tmp_path, baskets), "--min-count", 2, "-o", report)
    found, inks = ah.mine(baskets, min_count=2), set()
    for scheme in ("light", "dark"):
        page = new_page(java_script_enabled=False, color_scheme=scheme)
        page.goto(report.as_uri())
        inks.add(page.locator("svg text").first.evaluate("text => getComputedStyle(text).fill"))
    notice = page.get_by_role("note").inner_text()
    assert f"top 2,000 of {len(found):,} itemsets" in notice and notice in done.stderr
    assert list(map(int, column(page, 2))) == sorted(dict(found).values(), reverse=True)[:2000]
    assert f"{len(found):,} in all" in page.locator("svg").get_attribute("aria-label") and len(inks) == 2


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["mine", "--min-count", 2, "--count"], "Itemsets by length"),
        (["mine", "--min-count", 10], "There are no itemsets"),
        (["rules", "--min-count", 10], "There are no rules"),
        (["rules", "--min-count", 2, "--limit", 3, "--sort-by", "conviction"], "the 3 best by conviction"),
    ],
)
def test_other_reports(tmp_path, arguments, said):
    assert said in command(*arguments, saved(tmp_path, BASKETS), "--format", "html").stdout


def test_a_command_without_reports_refuses(tmp_path):
    error = command.error("stream", saved(tmp_path, BASKETS), "--min-support", 0.5, "-o", tmp_path / "a.html")
    assert "write HTML reports" in error and not (tmp_path / "a.html").exists()


def test_matplotlib_loads_only_to_draw_and_pyplot_never():
    code = """if True:
        import sys, apriori_home as ah, apriori_cli.main, apriori_server.web
        rules = ah.mine([["a", "b"]], min_count=1).rules()
        assert "matplotlib" not in sys.modules
        rules.plot().svg()
        assert "matplotlib.pyplot" not in sys.modules"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_examples_in_the_docs_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for code in re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/plots.md").read_text(), re.M | re.S):
        exec(code, {})
    assert "<svg" in Path("rules.html").read_text() and "<svg" in Path("itemsets.html").read_text()
    assert Path("graph.png").read_bytes().startswith(b"\x89PNG")

"""The manual's links lead somewhere, and it leaves out no page, command, option or public name."""

import re
from pathlib import Path

import pytest

import apriori_home
from apriori_cli.menu import menu

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
REFERENCE = (ROOT / "docs/reference.md").read_text("utf-8")


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```$", "", page.read_text("utf-8"))


def links_of(page):
    """Those within the repository, as (file, anchor)."""
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands_of(group):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from ((f"{name} {inner}", leaf) for inner, leaf in commands_of(command))
        else:
            yield name, command


def missing_from(text, names):
    return sorted({name for name in names if not re.search(rf"{re.escape(name)}(?![\w-])", text)})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in links_of(page):
        assert file.exists()
        assert not anchor or anchor in anchors_of(file), file


def test_the_readme_leads_to_every_page():
    readme = ROOT / "README.md"
    assert set(ROOT.glob("docs/*.md")) <= {file for file, _ in links_of(readme)}


def test_every_command_option_and_public_name_is_described():
    commands = dict(commands_of(menu))
    assert "account invite" in commands
    assert not missing_from(REFERENCE, [f"`{name}" for name in commands])
    assert not missing_from(REFERENCE, [f"`ah.{name}" for name in apriori_home.__all__])
    names = (name for command in commands.values() for option in command.params for name in option.opts)
    assert not missing_from("".join(map(prose_of, PAGES)), [name for name in names if name.startswith("--")])

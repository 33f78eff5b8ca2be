"""The manual names only what exists: pages, headings, commands and flags."""

import re
from functools import cache
from pathlib import Path

import pytest
import typer
from markdown_it import MarkdownIt

from sandwatch.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@cache
def tokens(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text())
    return [token for block in blocks for token in (block, *(block.children or ()))]


def anchors(page):
    found = tokens(page)
    titles = [found[at + 1].content for at, each in enumerate(found) if each.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    targets = (each.attrs.get("href") or each.attrs.get("src") for each in tokens(page))
    return [target for target in targets if target and ":" not in target]


@each_page
def test_links_lead_somewhere(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_links_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in links(PAGES[0])}
    assert set(PAGES[1:]) - linked == set()


@each_page
def test_commands_and_their_flags_exist(page):
    code = (each.content for each in tokens(page) if each.type.startswith(("code", "fence")))
    text = "\n".join(code).replace("\\\n", " ")
    for line in re.findall(r"(?:^|[(&|] ?|bin/)sandwatch ([a-z][^#|&)\n]*)", text, re.M):
        command, words = typer.main.get_command(app), line.split()
        while hasattr(command, "list_commands") and words and words[0][0].islower():
            command = command.get_command(typer.Context(command), words.pop(0))
            assert command, line
        flags = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
        assert set(re.findall(r"(?<![\w-])--[a-z-]+", line)) <= flags | {"--help"}, line

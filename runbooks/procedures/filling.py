"""Puts an alert's values into a runbook's words. They are a sandbox's text, and stay text."""

import shlex
from collections.abc import Callable, Mapping
from html import escape
from urllib.parse import quote

from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.token import Token

from runbooks.procedures.runbook import PLACEHOLDER
from trust.formats import visible

Values = Mapping[str, str]

# A heading would break the page's outline, and an image would call another server.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable(["image", "heading", "lheading"])


def filled(text: str, values: Values, write: Callable[[str], str] = str) -> str:
    """In one pass, so a value that looks like a placeholder is left alone."""

    def value(name: str) -> str:
        if name == "$":
            return name
        return write(values[name]) if name in values else f"<{name}>"

    return PLACEHOLDER.sub(lambda match: value(match[1]), text)


def rendered(markdown: str, values: Values) -> SafeString:
    """Values go in after the Markdown is parsed, so none can become a link or a tag."""
    tokens = _MARKDOWN.parse(markdown)
    for block in tokens:
        for token in (block, *(block.children or ())):
            _fill(token, values)
    html: str = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    return mark_safe(html)


def _fill(token: Token, values: Values) -> None:
    match token.type:
        case "text":
            token.type, token.content = "html_inline", _as_html(token.content, values)
        case "code_inline":
            token.content = filled(token.content, values, visible)
        case "fence" | "code_block":
            # Blocks get pasted into shells.
            token.content = filled(token.content, values, lambda text: shlex.quote(visible(text)))
        case "link_open":
            address = filled(str(token.attrs["href"]), values, lambda text: quote(text, safe=""))
            token.attrs |= {"href": address, "rel": "noreferrer"}


def _as_html(text: str, values: Values) -> str:
    """Set off as code, so that a value cannot pass for the runbook's own words."""
    parts = PLACEHOLDER.split(text)
    shown = [escape(part) for part in parts]
    shown[1::2] = [
        name if name == "$" else f"<code>{escape(filled(f'${name}', values, visible))}</code>"
        for name in parts[1::2]
    ]
    return "".join(shown)

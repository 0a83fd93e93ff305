"""A case's text as HTML that is easy to read, loads nothing and hides nothing.

The judge reads the raw text, so a reviewer must meet every word of it. HTML in the text stays
text, a link shows its address, and a text that rendering would shorten is shown as typed.
"""

import json
import re
from collections import Counter
from collections.abc import Sequence
from html import unescape
from typing import Any

import nh3
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.token import Token

LONGEST_RENDERED = 100_000
DEEPEST_INDENT = 20
WORD = re.compile(r"[^\W_]+")
JSON_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|\{\s*\}|\[\s*\]|[{}\[\],:]|[^\s{}\[\],:"]+')
# 2*3*4 and __init__ are not emphasis.
LITERAL_MARKS = re.compile(r"\d\*{1,2}\d|\b__[a-z]+__\b")
BLOCKS = {"p", "ul", "ol", "blockquote", "table"}
TAGS = BLOCKS | {"li", "pre", "code", "em", "strong", "s", "a", "br", "hr", "small"}
TAGS |= {"thead", "tbody", "tr", "th", "td"}


def to_html(text: str) -> SafeString:
    if len(text) > LONGEST_RENDERED:
        return as_typed(text)
    if _is_json(text):
        return as_json(text)
    parser = _PLAIN if LITERAL_MARKS.search(text) else _MARKDOWN
    tokens = parser.parse(text)
    _prepare(tokens)
    html = nh3.clean(
        parser.renderer.render(tokens, parser.options, {}),
        tags=TAGS,
        attributes={"*": {"dir"}, "a": {"href"}, "li": {"value"}, "table": {"tabindex"}},
        url_schemes={"http", "https", "mailto"},
        link_rel="noopener noreferrer nofollow",
        set_tag_attribute_values={"a": {"target": "_blank"}},
    )
    lost = Counter(WORD.findall(text)) - Counter(WORD.findall(unescape(html)))
    return as_typed(text) if lost else mark_safe(html)


def as_typed(text: str) -> SafeString:
    return format_html('<p class="typed" dir="auto">{}</p>', text)


def as_json(text: str) -> SafeString:
    """Indent JSON token by token: parsing it would merge repeated keys and respell numbers."""
    parts, depth = [], 0
    for token in JSON_TOKEN.findall(text):
        depth += (token in ("{", "[")) - (token in ("}", "]"))
        new_line = "\n" + "  " * min(depth, DEEPEST_INDENT)
        if token in ("{", "[", ","):
            token += new_line
        elif token in ("}", "]"):
            token = new_line + token
        parts.append(": " if token == ":" else token)
    return format_html('<pre dir="ltr">{}</pre>', "".join(parts))


def _is_json(text: str) -> bool:
    try:
        return text.lstrip().startswith(("{", "[")) and bool(json.loads(text))
    except (ValueError, RecursionError):
        return False


def _prepare(tokens: Sequence[Token]) -> None:
    for token in tokens:
        if token.nesting == 1 and token.tag in BLOCKS and token.level == 0:
            token.attrSet("dir", "auto")
        if token.type == "list_item_open" and token.info:
            token.attrSet("value", token.info)  # a browser would renumber 1, 2, 4
        if token.type == "table_open":
            token.attrSet("tabindex", "0")  # it may scroll


def _address(token: Token, name: str) -> str:
    return " ".join(str(part) for part in (token.attrGet(name), token.attrGet("title")) if part)


def _image(renderer: Any, tokens: Sequence[Token], at: int, *_: Any) -> str:
    image = tokens[at]
    return f"<small>[image: {escape(image.content)} {escape(_address(image, 'src'))}]</small>"


def _link_open(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    link = tokens[at]
    env["address"] = "" if link.markup == "autolink" else _address(link, "href")
    href = str(link.attrGet("href"))
    return f'<a href="{escape(href)}">' if re.match("https?://|mailto:", href) else "<a>"


def _link_close(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    return f"</a> <small>({escape(env['address'])})</small>" if env["address"] else "</a>"


def _fence(renderer: Any, tokens: Sequence[Token], at: int, *_: Any) -> str:
    language = f"<small>{escape(tokens[at].info)}</small>" if tokens[at].info else ""
    return f'<pre dir="ltr">{language}<code>{escape(tokens[at].content)}</code></pre>'


def _parser(*off: str) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    parser.enable(["table", "strikethrough"]).disable(["reference", "entity", "escape", *off])
    parser.add_render_rule("image", _image)
    parser.add_render_rule("link_open", _link_open)
    parser.add_render_rule("link_close", _link_close)
    parser.add_render_rule("fence", _fence)
    # A case's headings are not the page's.
    parser.add_render_rule("heading_open", lambda *_: '<p dir="auto"><strong>')
    parser.add_render_rule("heading_close", lambda *_: "</strong></p>")
    return parser


_MARKDOWN, _PLAIN = _parser(), _parser("emphasis")

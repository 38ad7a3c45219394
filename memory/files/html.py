"""HTML as Markdown: the headings, lists and tables of a page, without what surrounds them."""

# The stub that markdownify ships leaves out the methods that its README tells subclasses to override.
# mypy: disable-error-code="misc, attr-defined"

import re
import warnings
from collections import Counter
from typing import Any
from urllib.parse import unquote

from bs4 import BeautifulSoup, ParserRejectedMarkup, Tag, UnusualUsageWarning
from bs4.element import CData, PreformattedString
from markdownify import MarkdownConverter

from causalops.lib.errors import InvalidInputError
from memory.files.text import check_length

MAX_DEPTH = 100
MAX_TAGS = 200_000
MAX_ELEMENTS = 40_000
MAX_ATTRIBUTES = 400_000
MAX_TAG_ATTRIBUTES = 1_000
MAX_COLUMN_SPAN = 20
MAX_ICON_CHARACTERS = 30

_CHROME_TAGS = {
    *("title", "script", "style", "noscript", "template", "nav", "footer", "button", "select", "dialog"),
    *("svg", "canvas", "iframe", "object", "video", "audio", "ac:parameter"),
}
_STRIKE_TAGS = {"s", "del", "strike"}
_CHROME_ROLES = {"navigation", "search", "contentinfo"}
# Ids and classes of Confluence, then Notion, then documentation sites.
_CHROME_NAMES = {
    *("breadcrumb-section", "page-metadata", "footer", "toc-macro", "pageSectionHeader", "greybox"),
    *("page-header-icon", "icon"),
    *("headerlink", "breadcrumbs", "sidebar"),
}
# HTML lets these end tags be left out, which Python's parser would take for nesting.
_ENDED_BY = {
    **{name: {"p"} for name in ("p", "div", "ul", "ol", "table", "pre", "h1", "h2", "h3", "h4", "h5", "h6")},
    "li": {"p", "li"},
    **{name: {"p", "dt", "dd"} for name in ("dt", "dd")},
    **{name: {"p", "td", "th"} for name in ("td", "th")},
    "tr": {"p", "td", "th", "tr"},
    "tbody": {"p", "td", "th", "tr", "thead", "tbody"},
    "option": {"option"},
}
_CLASS_RULE = re.compile(r"(?:^|(?<=[};]))\s*+\.([\w-]{1,60}) ?\{([^{}]{0,1000})\}")
_MEDIA_RULES = re.compile(r"@media[^{}@]*+\{(?:[^{}@]*+\{[^{}]*+\})*+")
_HIDDEN = re.compile(r"display ?: ?none|visibility ?: ?hidden", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+""")
_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?:(?P<code>script|style)(?=[\s>])|/?[a-z][^\s/>]*+)"
    rf"(?P<attributes>(?:{_ATTRIBUTE.pattern}){{0,{MAX_TAG_ATTRIBUTES + 1}}}+)"
    r"(?(code)(?:>.*?(?=</(?P=code)|\Z))?)",
    re.IGNORECASE | re.DOTALL,
)
_BOLD = re.compile(r"font-weight: ?(700|bold)")
_GOOGLE_REDIRECT = re.compile(r"https://www\.google\.com/url\?q=([^&]*)")
_VOID_TAG = re.compile(r"<((?:br|hr|img|input|col|wbr)(?:\s[^<>]*+)?)(?<!/)>", re.IGNORECASE)
_MAX_UNENDED_TAGS = 20

warnings.filterwarnings("ignore", category=UnusualUsageWarning, module=__name__)


def html_to_markdown(name: str, html: str) -> str:
    try:
        page = _parse(html)
        markdown = _Converter(page).convert_soup(page).strip()
    except InvalidInputError as error:
        raise InvalidInputError(error.problem, place=name) from None
    except (ParserRejectedMarkup, ValueError):  # The second is for a number of thousands of digits.
        raise InvalidInputError("is damaged, or is not HTML", place=name) from None
    if markdown and page.title and not re.search(r"^# ", markdown, re.MULTILINE):
        title = " ".join(page.title.get_text().split())
        markdown = f"# {title}\n\n{markdown}" if title else markdown
    return f"{markdown}\n"


def _parse(html: str) -> BeautifulSoup:
    if html.count("<") > MAX_TAGS:
        raise InvalidInputError(f"has more than {MAX_TAGS:,} tags")
    # The parser takes quadratic time over tags that never end, and over <br> written without its slash.
    for opening, closing in (("<", ">"), ("<!--", "-->"), ("<![CDATA[", "]]>")):
        if html.count(opening, html.rfind(closing) + 1) > _MAX_UNENDED_TAGS:
            raise ParserRejectedMarkup(opening)
    _check_attributes(html)
    return _Page(_VOID_TAG.sub(r"<\1 />", html), "html.parser", element_classes={Tag: _Element})


def _check_attributes(html: str) -> None:
    """Before the parser sees them, since it takes a kilobyte for each."""
    total = 0
    for tag in _TAG.finditer(html):
        count = len(_ATTRIBUTE.findall(tag["attributes"] or ""))
        total += count
        if count > MAX_TAG_ATTRIBUTES:
            raise InvalidInputError(f"has a tag with more than {MAX_TAG_ATTRIBUTES:,} attributes")
        if total > MAX_ATTRIBUTES:
            raise InvalidInputError(f"has more than {MAX_ATTRIBUTES:,} attributes")


class _Element(Tag):
    def find_parent(self, name: Any = None, *filters: Any, **named_filters: Any) -> Tag | None:
        """The converter asks this of every element, and the library's general search is slow."""
        if isinstance(name, str) and not (filters or named_filters):
            return next((parent for parent in self.parents if parent.name == name), None)
        return super().find_parent(name, *filters, **named_filters)


class _Page(BeautifulSoup):
    """Stops at a limit while parsing, not after it."""

    _characters = 0
    _elements = 0

    def handle_starttag(self, name: str, *arguments: Any, **options: Any) -> Tag | None:
        self.endData()
        while self.currentTag and self.currentTag.name in _ENDED_BY.get(name, ()):
            self.popTag()
        if len(self.tagStack) > MAX_DEPTH:
            raise InvalidInputError(f"is nested more than {MAX_DEPTH} levels deep")
        self._elements += 1
        if self._elements > MAX_ELEMENTS:
            raise InvalidInputError(f"has more than {MAX_ELEMENTS:,} elements")
        return super().handle_starttag(name, *arguments, **options)

    def handle_data(self, data: str) -> None:
        if self.currentTag and self.currentTag.name not in _CHROME_TAGS:
            self._characters += len(data.strip())
            check_length("", self._characters)
        super().handle_data(data)


def _classes(tag: Tag) -> list[str]:
    return tag.get_attribute_list("class")


def _is_chrome(tag: Tag) -> bool:
    if tag.name in ("html", "body"):
        return False
    # A heading's id is made from its words, so it says nothing of its role.
    names = _classes(tag) if re.fullmatch(r"h\d", tag.name) else [tag.get("id"), *_classes(tag)]
    return (
        tag.name in _CHROME_TAGS
        or tag.get("role") in _CHROME_ROLES
        or not _CHROME_NAMES.isdisjoint(names)
        or (tag.name == "header" and not tag.find(("h1", "h2", "h3")))
    )


def _span(cell: Tag) -> int:
    span = str(cell.get("colspan", ""))
    return min(int(span), MAX_COLUMN_SPAN) or 1 if re.fullmatch(r"[0-9]{1,4}", span) else 1


class _Converter(MarkdownConverter):
    """Lists and tables are numbered and headed here, since the library's own take quadratic time."""

    def __init__(self, page: BeautifulSoup) -> None:
        super().__init__(heading_style="atx", escape_asterisks=False, escape_underscores=False)
        # Google Docs marks bold and struck-out text with numbered classes alone.
        styles = "".join(style.get_text() for style in page.find_all("style"))
        # A class that several rules name, such as a tab's, may be shown by another of them.
        uses = Counter(re.findall(r"\.([\w-]+)", styles))
        rules = _CLASS_RULE.findall(_MEDIA_RULES.sub("", styles))
        self._styles = {name: rule for name, rule in rules if uses[name] == 1 or not _HIDDEN.search(rule)}
        self._open_strikes = 0
        self._items_seen: Counter[int] = Counter()

    def process_element(self, node: Any, parent_tags: Any = None) -> str:
        is_markup = isinstance(node, PreformattedString) and not isinstance(node, CData)
        if is_markup or (isinstance(node, Tag) and (_is_chrome(node) or self._is_hidden(node))):
            return ""
        strikes = isinstance(node, Tag) and (node.name in _STRIKE_TAGS or "line-through" in self._style(node))
        self._open_strikes += strikes
        markdown = str(super().process_element(node, parent_tags=parent_tags))
        self._open_strikes -= strikes
        # Each level of quotes or lists adds to every line within it.
        check_length("", len(markdown))
        return markdown

    def process_text(self, el: Any, parent_tags: Any = None) -> str:
        text = str(super().process_text(el, parent_tags=parent_tags)).replace("\xa0", " ")
        # Line by line, since Markdown cannot strike out a list, a row or several paragraphs at once.
        return re.sub(r"\S(?:.*\S)?", r"~~\g<0>~~", text) if self._open_strikes else text

    def _style(self, tag: Tag) -> str:
        return ";".join([str(tag.get("style", "")), *(self._styles.get(name, "") for name in _classes(tag))])

    def _is_hidden(self, tag: Tag) -> bool:
        # Some pages hide their whole body until a script has run.
        is_hidden = tag.get("hidden") in ("", "hidden", "true") or _HIDDEN.search(self._style(tag))
        return bool(is_hidden) and tag.name not in ("html", "body")

    def convert_del(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return text

    convert_s = convert_del

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """An icon may be all that a cell says of a result."""
        is_icon = "td" in parent_tags or any("emo" in name for name in _classes(el))
        name = str(el.get("data-emoji-fallback") or el.get("alt") or "")
        return name if is_icon and len(name) <= MAX_ICON_CHARACTERS else ""

    def convert_ac_emoticon(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return str(el.get("ac:emoji-fallback") or f"({el.get('ac:name', '')})") + text

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        address = str(el.get("href", ""))
        if redirect := _GOOGLE_REDIRECT.match(address):
            el["href"] = address = unquote(redirect[1])
        if not address.startswith(("http://", "https://")):
            return text
        return str(super().convert_a(el, text, parent_tags))

    def convert_span(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if el.get("id") == "title-text":  # Confluence writes "Space : Title".
            return text.split(" : ", 1)[-1]
        if _BOLD.search(self._style(el)) and parent_tags.isdisjoint(("h1", "h2", "h3", "h4", "b", "strong")):
            return str(self.convert_b(el, text, parent_tags))
        return text

    def convert_time(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return text.removeprefix("@") or str(el.get("datetime", ""))

    def convert_p(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "title" in _classes(el) and el.parent and el.parent.name == "body":  # Google Docs' title.
            return str(self.convert_hN(1, el, text.replace("**", ""), parent_tags))
        return str(super().convert_p(el, text, parent_tags))

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if not text.strip() or el.parent is None:
            return ""
        bullet = "- "
        if el.parent.name == "ol":
            start = str(el.parent.get("start", ""))
            first = int(start) if re.fullmatch(r"[0-9]{1,9}", start) else 1
            bullet = f"{first + self._items_seen[id(el.parent)]}. "
            self._items_seen[id(el.parent)] += 1
        elif not {"to-do-list", "inline-task-list"}.isdisjoint(_classes(el.parent)):
            is_done = "checked" in _classes(el) or el.find(class_="checkbox-on")
            text = f"[{'x' if is_done else ' '}] {text.strip()}"
        return bullet + re.sub(r"\n(?=.)", "\n" + " " * len(bullet), text.strip()) + "\n"

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        # The one escape that is needed: a bare bar would end the cell, and what follows would be lost.
        return " " + re.sub(r"(?<!\\)\|", r"\\|", " ".join(text.split())) + " |" * _span(el)

    convert_th = convert_td

    def convert_tr(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"|{text}\n" if text else ""

    def convert_table(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        lines = text.strip().split("\n")
        caption = "\n".join(line for line in lines if line.strip() and not line.startswith("|"))
        rows = [line for line in lines if line.startswith("|")]
        if not rows:
            return f"\n\n{caption}\n\n"
        widths = [row.count("|") - row.count("\\|") - 1 for row in rows]
        # Markdown needs a header as wide as the widest row. Where there is none, it is left empty.
        header = rows.pop(0) + " |" * (max(widths) - widths[0]) if _is_header(el, rows[0]) else ""
        rule = "|" + " --- |" * max(widths)
        return "\n".join(["", caption, "", header or "|" + " |" * max(widths), rule, *rows, "", ""])


def _is_header(table: Tag, first_row: str) -> bool:
    row = table.find("tr")
    cells = first_row.strip("| ").split(" | ")
    return bool(row and not row.find("td")) or all(c.startswith("**") and c.endswith("**") for c in cells)

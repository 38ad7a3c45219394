"""HTML as Markdown: the headings, lists and tables of a page, without what surrounds them."""

from bs4 import BeautifulSoup
from markdownify import MarkdownConverter

from causalops.errors import InvalidInputError


def html_to_markdown(name: str, html: str) -> str:
    try:
        soup = BeautifulSoup(html, "html.parser")
        for tag in soup.select("head, script, style, img, svg, nav, footer"):
            tag.extract()
        converter = MarkdownConverter(
            heading_style="atx", bullets="-", escape_asterisks=False, escape_underscores=False
        )
        return str(converter.convert_soup(soup)).strip() + "\n"
    except RecursionError:
        raise InvalidInputError("is nested too deeply", place=name) from None

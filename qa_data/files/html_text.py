"""The text of HTML, which Lexbor parses as a browser does."""

import re
from collections import Counter

from selectolax.lexbor import LexborHTMLParser, LexborNode

from qa_data.files.notation import formula, subscript, superscript

_UNREAD = "script, style, nav, footer, noscript, template, svg, title, button, select, iframe, del"
_MARKS = (  # of footnotes, of printed pages and of links to headings
    r"sup a, .headerlink, .footnote-backref, :is(a, span):is([class*=footnote-ref], "
    r"[class*=noteref], [role*=noteref], [epub\:type*=noteref], "
    r"[class*=pagebreak], [role*=pagebreak], [epub\:type*=pagebreak])"
)
_COPIES_OF_FORMULAS = (
    ".katex-mathml + .katex-html, .MathJax_Preview, "
    "[aria-hidden]:has(+ mjx-assistive-mml, + .MJX_Assistive_MathML)"
)
_BLOCKS = (
    "h1, h2, h3, h4, h5, h6, p, div, li, ul, ol, dl, blockquote, pre, section, article, aside, "
    "header, main, figure, figcaption, caption, hr, summary, details, address, center"
)
_REWRITES = (
    (r"[\r\n\f]", " "),
    (r"<(?!br)([\w:]++)(\s[^<>]*)?/>", r"<\1\2></\1>"),  # XHTML's empty elements
    (r"(?i)</?(frameset|noframes)\b[^<>]*>", ""),  # a page of frames may hold text too
    (r"</(sup|sub)><\1>", ""),  # Word cuts raised text anywhere
    (r" ?<sup>(\w+)</sup>(/(?=<sub>)|\u2044|&frasl;)", r" \1/"),  # a fraction that was typed
)
_MOST_UNCLOSED = 1000  # the parser's time grows with the square of their number


def text_of_html(html: str) -> str:
    """Return the text with a line for each paragraph, and a form feed before each heading."""
    page = LexborHTMLParser(_mended(html))
    for source in page.css("script[type^='math/tex']:not(:has(math) + *)"):
        source.replace_with(source.text())
    for node in reversed(page.css(f"{_UNREAD}, {_MARKS}, {_COPIES_OF_FORMULAS}")):
        node.remove(recursive=False)
    for cell in page.css("br, td, th"):
        cell.insert_before(" ")
    for block in page.css(f"{_BLOCKS}, table, tr"):
        is_heading = re.fullmatch(r"h\d", block.tag or "") and block.text().strip()
        block.insert_before("\f" if is_heading else "\n")
        block.insert_after("\n")
    for math in reversed(page.css(r"math, m\:math, mml\:math")):
        text = _formula(math)  # a fraction begins with a space, as 2 1/2 needs
        math.replace_with(text if _text_before(math)[-1:].isalnum() else text.lstrip())
    for node in reversed(page.css("sup, sub")):
        write = superscript if node.tag == "sup" else subscript
        node.replace_with(write(_text_before(node), node.text()))
    for selector, mark in (("dt:has(+ dt)", ", "), ("dt:has(+ dd)", ": ")):
        for term in reversed(page.css(selector)):  # alone, a definition names no subject
            term.replace_with(term.text().strip().rstrip(":.") + mark)
    for definition in reversed(page.css("dt, dd")):
        definition.replace_with(definition.text().lstrip(" \t\n") + "\n")
    return page.root.text() if page.root else ""


def without_tags(markup: str) -> str:
    """Return the text of a short piece of HTML, in which a < that begins no tag is kept."""
    lines = text_of_html(re.sub(r"<(?![^<>]*>)", "&lt;", markup)).splitlines()
    return "\n".join(filter(None, lines))


def _mended(html: str) -> str:
    """Apply the rewrites, and disarm unclosed tags that would hide the text or slow the parser."""
    for pattern, replacement in _REWRITES:
        html = re.sub(pattern, replacement, html)
    for name in (*_UNREAD.split(", "), "textarea"):
        closed = max((end.end() for end in re.finditer(f"(?i)</{name}", html)), default=0)
        html = html[:closed] + re.sub(rf"(?i)<{name}(?=[\s>])", "<span", html[closed:])
    tags = Counter(re.findall(r"</?\w+", html.lower()))
    for name in _BLOCKS.split(", "):
        if tags[f"<{name}"] - tags[f"</{name}"] > _MOST_UNCLOSED:
            html = re.sub(rf"(?i)</?{name}\b", "<p", html)  # which cannot nest
    return html


def _text_before(node: LexborNode) -> str:
    while earlier := node.prev or node.parent:
        if node.prev and earlier.text():
            return earlier.text()
        node = earlier
    return ""


def _formula(math: LexborNode) -> str:
    written: dict[int, str] = {}
    for node in reversed(list(math.traverse())):
        parts = [written[child.mem_id] for child in node.iter() if child.is_element_node]
        name = (node.tag or "").rpartition(":")[2]
        settings = {key: value or "" for key, value in node.attributes.items()}
        written[node.mem_id] = formula(name, settings, parts or [node.text()])
    return written[math.mem_id]

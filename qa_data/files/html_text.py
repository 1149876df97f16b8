"""The text of HTML, which Lexbor parses as a browser does."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from qa_data.files.notation import (
    UNREAD_FORMULA,
    formula,
    in_fonts,
    numeral,
    subscript,
    superscript,
)

_UNREAD = "script, style, nav, footer, noscript, template, svg, title, button, select, iframe, del"
_MARKS = (  # of footnotes, of printed pages and of links to headings
    r"sup a, .headerlink, .footnote-backref, :is(a, span):is([class*=footnote-ref], "
    r"[class*=noteref], [role*=noteref], [epub\:type*=noteref], "
    r"[class*=pagebreak], [role*=pagebreak], [epub\:type*=pagebreak])"
)
_COPIES_OF_FORMULAS = (
    ".katex-mathml + .katex-html, .MathJax_Preview, [id^=MathJax]:has(+ script):not(:has(math)), "
    r"[aria-hidden]:has(+ mjx-assistive-mml, + .MJX_Assistive_MathML), epub\:case + *"
)
_DRAWINGS = ".vlist-t2, mjx-math, mjx-container:empty, [id^=MathJax-Element]:not(:has(math))"
_HIDDEN = (  # but not whole paragraphs that a click unfolds, nor the MathML behind a picture
    ":is([hidden]:not([hidden^=until]), [style*='display:none' i], [style*='display: none' i])"
    ":not(html, body, :has(> * > *, > :is(p, div, li, td, math)))"
)
_RAISED = "sup, .msupsub > .vlist-t, [style*='vertical-align:super'], [style*='align: super']"
_RAISED_CLASS = re.compile(r"\.([\w-]+)\s*\{[^{}]*vertical-align: ?super")
_IN_SYMBOL = ":is([face^=symbol i], [style*='font-family:symbol' i], [style*='family: symbol' i])"
_LIST_FORMS = {"a": "lower-alpha", "A": "upper-alpha", "i": "lower-roman", "I": "upper-roman"}
_BLOCKS = (
    "h1, h2, h3, h4, h5, h6, div, ul, ol, dl, blockquote, pre, section, article, aside, "
    "header, main, figure, figcaption, caption, hr, summary, details, address, center"
)
_REWRITES = (
    (r"[\r\n\f]", " "),
    (r"<(?!br)([\w:]++)(\s[^<>]*)?/>", r"<\1\2></\1>"),  # XHTML's empty elements
    (r"(?i)</?(frameset|noframes)\b[^<>]*>", ""),  # a page of frames may hold text too
    (r"</(sup|sub)><\1>", ""),  # Word cuts raised text anywhere
    (r" ?<sup>(\w+)</sup>(/(?=<sub>)|\u2044|&frasl;)", r" \1/"),  # a fraction that was typed
)
_DEEPEST = 1000  # tags inside each other; time grows with the square of their number


def text_of_html(html: str, numbered: bool = False) -> str:
    """Return the text with a line for each paragraph, and a form feed before each heading."""
    page = LexborHTMLParser(_mended(html))
    _apply_styles(page, set(_RAISED_CLASS.findall(html)))
    for source in page.css("script[type^='math/tex']:not(:has(math) + *)"):
        source.insert_after(source.text())
    for node in reversed(page.css(f"{_UNREAD}, {_HIDDEN}, {_MARKS}, {_COPIES_OF_FORMULAS}")):
        node.remove(recursive=False)
    for drawing in reversed(page.css(_DRAWINGS)):  # by KaTeX or MathJax, with no MathML beside it
        drawing.replace_with(drawing.attrs.get("data-latex") or UNREAD_FORMULA)
    for ordered in page.css("ol") if numbered else ():
        _number_items(ordered)
    for cell in page.css("br, td, th"):
        cell.insert_before(" ")
    for block in page.css(f"{_BLOCKS}, p, li, table, tr"):
        is_heading = re.fullmatch(r"h\d", block.tag or "") and block.text().strip()
        block.insert_before("\f" if is_heading else "\n")
        block.insert_after("\n")
    for math in reversed(page.css(r"math, m\:math, mml\:math")):
        text = _formula(math)  # a fraction begins with a space, as 2 1/2 needs
        math.replace_with(text if _text_before(math)[-1:].isalnum() else text.lstrip())
    for node in reversed(page.css(f":is(sub, {_RAISED})")):
        write, text = subscript if node.tag == "sub" else superscript, node.text()
        node.replace_with(write(_text_before(node), text.rstrip()) + text[len(text.rstrip()) :])
    for selector, mark in (("dt:has(+ dt)", ", "), ("dt:has(+ dd)", ": ")):
        for term in reversed(page.css(selector)):  # alone, a definition names no subject
            term.replace_with(term.text().strip().rstrip(":.") + mark)
    for definition in reversed(page.css("dt, dd")):
        definition.replace_with(definition.text().lstrip(" \t\n") + "\n")
    return page.root.text() if page.root else ""


def without_tags(markup: str) -> str:
    """Return the text of a question, with the numbers of its lists and any < that begins no tag."""
    escaped = re.sub(r"<(?![^<>]*>)|<(?=\w+,? \w+ [^<>=]*>)", "&lt;", markup)  # a<b and c>d
    return "\n".join(filter(None, text_of_html(escaped, numbered=True).splitlines()))


def _apply_styles(page: LexborHTMLParser, raised_classes: set[str]) -> None:
    """Carry out the styles that change what a text says: raising, and the Symbol font."""
    for node in page.css("[class]") if raised_classes else ():
        if raised_classes.intersection((node.attrs["class"] or "").split()):
            node.attrs["style"] = f"{node.attrs.get('style') or ''};vertical-align:super"
    for node in page.css(_IN_SYMBOL):
        for text in [child for child in node.iter(include_text=True) if child.is_text_node]:
            text.replace_with(in_fonts(text.text().replace("\xa0", " "), "Symbol"))


def _number_items(ordered: LexborNode) -> None:
    form = f"{ordered.attrs.get('style')} {_LIST_FORMS.get(ordered.attrs.get('type') or '')}"
    start = re.fullmatch(r"\d{1,9}", ordered.attrs.get("start") or "")
    items = [child for child in ordered.iter() if child.tag == "li"]
    for number, item in enumerate(items, int(start[0]) if start else 1):
        item.insert_before(f"{numeral(number, form)}.")


def _mended(html: str) -> str:
    """Apply the rewrites, and disarm the tags that would hide the text or slow the parser."""
    for pattern, replacement in _REWRITES:
        html = re.sub(pattern, replacement, html)
    for name in (*_UNREAD.split(", "), "textarea"):
        closed = max((end.end() for end in re.finditer(f"(?i)</{name}", html)), default=0)
        html = html[:closed] + re.sub(rf"(?i)<{name}(?=[\s>])", "<span", html[closed:])
    depths = dict.fromkeys([*_BLOCKS.split(", "), "sup", "sub"], 0)
    for is_end, name in re.findall(rf"<(/?)({'|'.join(depths)})\b", html.lower()):
        depths[name] += -1 if is_end else 1
        if depths[name] == _DEEPEST:
            return _mended(re.sub(rf"(?i)</?{name}\b", "<p", html))  # which cannot nest
    return html


def _text_before(node: LexborNode) -> str:
    for _ in range(20):  # a page may have thousands of empty tags in a row
        if node.prev and (text := node.prev.text()):
            return text
        node = node.prev or node.parent or node
    return ""


def _formula(math: LexborNode) -> str:
    written: dict[int, str] = {}
    for node in reversed(list(math.traverse())):
        parts = [written.pop(child.mem_id) for child in node.iter() if child.is_element_node]
        name = (node.tag or "").rpartition(":")[2]
        settings = {key: value or "" for key, value in node.attributes.items()}
        written[node.mem_id] = formula(name, settings, parts or [node.text()])
    return written[math.mem_id]

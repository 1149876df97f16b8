"""The text of HTML, which Lexbor parses as a browser does."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from qa_data.files.notation import LEVEL, LOWERED, RAISED, formula, on_one_line

_HEADING, _PARAGRAPH, _LINE, _JOIN = "\ufde0\ufde1\ufde2\ufde3"  # marks, like those of notation
_UNREAD = "script|style|nav|footer|noscript|template|svg|title|button|select|iframe|del"
LESS_THAN = "\ufde4"  # stands for a < that must begin no tag
_ASIDES = (
    "sup a, .MathJax_Preview, .katex-mathml + .katex-html, mjx-math:has(+ mjx-assistive-mml), "
    "[aria-hidden]:has(+ .MJX_Assistive_MathML), :is(a, span):is([class*=footnote-ref], "
    "[class*=noteref], [role*=noteref], [epub\\:type*=noteref], "
    "[class*=pagebreak], [role*=pagebreak], [epub\\:type*=pagebreak])"
)
_AROUND = {
    "dt + dt": (f"{_JOIN},", ""),
    "dt + dd": (f"{_JOIN}:", ""),  # alone, a definition does not say what it defines
    "h1, h2, h3, h4, h5, h6": (_HEADING, _PARAGRAPH),
    "p": (_PARAGRAPH, _LINE),  # which also ends a heading that was never closed
    "div, li, ul, ol, dl, dt, dd, tr, table, blockquote, pre, section, article, aside, header, "
    "main, figure, figcaption, caption, hr, summary, details, address": (_LINE, _LINE),
    "br, td, th": ("\n", ""),
    "sup": (RAISED, LEVEL),
    "sub": (LOWERED, ""),
}
_AFTER_TERM = re.compile(rf"(?<![\s:.{_LINE}])[\s:.{_LINE}]*+{_JOIN}(.)[\s{_PARAGRAPH}{_LINE}]*")


def _formula(node: LexborNode, depth: int = 0) -> str:
    name = (node.tag or "").rpartition(":")[2]
    parts = [_formula(child, depth + 1) for child in node.iter()] if depth < 100 else []
    settings = {key: value or "" for key, value in node.attributes.items()}
    parts = parts or [node.text() if name == "mtext" else node.text().strip()]
    return " " if name == "mspace" else formula(name, settings, parts)


def outline(html: str) -> list[tuple[str, list[str]]]:
    """Return each heading with the paragraphs under it. The first heading is empty."""
    html = re.sub(r"<(?!br)([\w:]++)((?:\s[^<>]*)?)/>", r"<\1\2></\1>", html)  # XHTML's <a/>
    page = LexborHTMLParser(re.sub(r"(?i)</?(?:frameset|noframes)\b[^<>]*>", "", html))
    for script in page.css("script[type^='math/tex']"):  # MathJax's source, unless it is drawn
        if not (script.prev and script.prev.is_element_node and script.prev.css("math")):
            script.insert_before(script.text())
    closed = set(re.findall(f"</({_UNREAD})", html.lower()))  # any other would hide the rest
    for node in reversed(page.css(", ".join([_ASIDES, *closed]))):
        node.remove(recursive=False)
    for node in reversed(page.css(r"math, m\:math, mml\:math")):
        node.replace_with(_formula(node))
    for selector, (before, after) in _AROUND.items():
        for node in page.css(selector):
            node.insert_before(before)
            node.insert_after(after)
    text = on_one_line(_AFTER_TERM.sub(r"\1 ", page.root.text() if page.root else ""))
    text = _PARAGRAPH + text.replace(LESS_THAN, "<")
    parts = (part.partition(_PARAGRAPH) for part in text.split(_HEADING))
    return [
        (head.replace(_LINE, " "), re.split(f"[{_PARAGRAPH}{_LINE}]+", body))
        for head, _, body in parts
    ]


def without_tags(markup: str) -> str:
    """Return the text of a short piece of HTML, in which a < that begins no tag is kept."""
    parts = outline(re.sub(r"<(?![^<>]*>)", "&lt;", markup))
    return "\n".join(line for head, lines in parts for line in (head, *lines) if line)

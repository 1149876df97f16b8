"""The words that a student sees, where a quiz is written in HTML or Markdown.

Quizzes also ask about such signs. So a lone `<b>`, `List<T>`, `2*3*4` and TeX stay as typed.
"""

import html
import re

from markdown_it import MarkdownIt

from qa_data.files.html_text import without_tags
from qa_data.files.notation import RESTORED, SHIELDED, TEX, UNREAD_FORMULA
from qa_data.questions.records import NotMultipleChoice

_ENTITY = re.compile(r"&#?\w+;")
_FORMATTING = re.compile(
    r"(?is)<(p|div|span|b|i|u|em|strong|su[bp]|code|pre|font|a|li|td)\b[^<>]*>.+?</\1>"
    r"|\S<br ?/?>|<br ?/?>\w|<img\s+\w+="
)
_CODE_OR_COMMENT = re.compile(r"(?s)(`+)(?!`).+?\1|(<!--.*?-->)")
_LANGUAGE_OF_CODE = re.compile(r"(?m)^(```+)[ \t]*[\w{].*$")
_SIZE_OF_PICTURE = re.compile(r"(!\[[^\[\]]*\]\([^()]*\))\{[^{}]*\}")
_NOT_MARKDOWN = re.compile(rf"{TEX}|\\\(.+?\\\)|(?<=[\w)])\*+(?=[\w(])|__[a-z]+__")


def from_html(markup: str) -> str:
    """Give the words of HTML. If it needs a picture to be read, its question is left out."""
    text = " ".join(without_tags(markup).split())
    if UNREAD_FORMULA in text or (not text and "<img" in markup.lower()):
        raise NotMultipleChoice
    return text


def from_text_or_html(written: str) -> str:
    """Give the words of a text that may hold some tags and entities."""
    if _FORMATTING.search(written):
        return from_html(written)
    return " ".join(_ENTITY.sub(lambda found: html.unescape(found[0]), written).split())


def from_markdown(written: str) -> str:
    """Give the words of Markdown. A list keeps its marks, since the options may refer to them."""
    text = _CODE_OR_COMMENT.sub(lambda found: "" if found[2] else found[0], written)
    text = text.strip() or written  # a comment that stands alone is what is asked about
    text = _SIZE_OF_PICTURE.sub(r"\1", _LANGUAGE_OF_CODE.sub(r"\1", text))
    text = _NOT_MARKDOWN.sub(lambda found: found[0].translate(SHIELDED), text)
    markdown = MarkdownIt("commonmark", {"html": bool(_FORMATTING.search(text))})
    return from_html(markdown.renderInline(text)).translate(RESTORED)

"""The files of quiz programs: Moodle's GIFT, and the spreadsheets of Kahoot and Quizizz."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from markdown_it import MarkdownIt

from qa_data.errors import InputError
from qa_data.files.html_text import without_tags
from qa_data.questions.layout import key_of
from qa_data.questions.records import NotMultipleChoice, label

_ESCAPE = re.compile(r"\\[~=#{}:\\n]|(?<=&)#(?=(?:\d+|x[\dA-Fa-f]+);)")  # the second is in &#39;
_HIDDEN = 0x10FF00  # an escaped sign waits in this private part of Unicode while the text is cut
_RESTORED = {_HIDDEN + ord(sign): sign for sign in "~=#{}:\\"} | {_HIDDEN + ord("n"): "\n"}
_MARKUP = re.compile(r"\s*\[(html|moodle|plain|markdown)\]")
_ENTITY = re.compile(r"&#?\w+;")
# Text without the mark [html] may have tags, but a lone <b> or List<T> is what is asked about.
_FORMATTING = re.compile(
    r"(?is)<(p|div|span|b|i|u|em|strong|su[bp]|code|pre|font|a|li|td)\b[^<>]*>.+?</\1>"
    r"|\S<br ?/?>|<br ?/?>\w|<img\s+\w+="
)
_EXPORTED = re.compile(r"\$CATEGORY:|// question: \d+ +name:")
_PREAMBLE = re.compile(r"^(?:\d*:[A-Z_]+:|//[^=~\n]*)\s*")  # a cloze's type, or a comment
_CHOICE = re.compile(r"([=~])\s*(?:%(-?[\d.]+)%)?([^=~#]*)(?:#[^=~]*)?")
_TRUTHS = {"T": 0, "TRUE": 0, "F": 1, "FALSE": 1}


_KAHOOT_QUESTION = re.compile(r"(?i)\s*question\s*[-\u2013(]\s*max")
_KAHOOT_OPTION = re.compile(r"(?i)\s*answer (\d)\b")


_QUIZIZZ_COLUMNS = {"questiontext", "questiontype", "option1", "correctanswer"}
_QUIZIZZ_GUIDANCE = re.compile(r"(?i)\((?:required|optional)")
_QUIZIZZ_OTHER_TYPES = ("fillintheblank", "openended", "poll", "draw")


def is_moodle_export(lines: Sequence[tuple[int, str]]) -> bool:
    return any(_EXPORTED.match(line) for _, line in lines)


def is_gift(lines: Sequence[tuple[int, str]]) -> bool:
    head = "\n".join(line for _, line in lines[:200])
    return bool(re.search(r"\{\s*(?:~|=[^{}]*~|(?:T|F|TRUE|FALSE)\s*[#}])", head))


def gift_blocks(lines: Sequence[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Yield the text of each question, after the number of its first line."""
    kept = ((n, line) for n, line in lines if not line.lstrip().startswith(("//", "$CATEGORY")))
    for filled, group in groupby(kept, key=lambda entry: bool(entry[1].strip())):
        numbers, texts = zip(*group, strict=True)
        if filled:
            yield numbers[0], "\n".join(texts)


def gift_rows(block: str) -> list[dict[str, Any]]:
    """Read one question of GIFT, which is written `A question {=right ~wrong ~wrong}`."""
    block = _ESCAPE.sub(lambda found: chr(_HIDDEN + ord(found[0][-1])), block)
    block = re.sub(r"(?s)^\s*::.*?::", "", block)
    if "{" not in block and "}" not in block:
        raise NotMultipleChoice  # a description
    if not (found := re.fullmatch(r"([^{}]*)\{([^{}]*)\}([^{}]*)", block)):
        raise InputError(
            "a question needs one pair of braces, and a blank line after it; write any other "
            "brace as \\{ or \\}."
        )
    before, choices, after = found[1], found[2].partition("####")[0].strip(), found[3]
    markup = mark[1] if (mark := _MARKUP.match(before)) else "moodle"
    has_blank = _gift_text(after, markup)
    stem = _gift_text(f"{before} _____ {after}" if has_blank else before + after, markup)
    if (truth := choices.partition("#")[0].strip().upper()) in _TRUTHS:
        return [
            {"question": stem, "options": ["True", "False"], "answerlabel": "AB"[_TRUTHS[truth]]}
        ]
    if choices.startswith("#") or "~" not in choices:
        raise NotMultipleChoice  # a number, an essay, a short answer or pairs to match
    choices = _PREAMBLE.sub("", choices)
    parts = _CHOICE.findall(choices if choices.startswith(("=", "~")) else f"~{choices}")
    right = [k for k, (sign, share, _) in enumerate(parts) if _is_right(sign, share)]
    if len(right) > 1 or (not right and any(part[1] for part in parts)):
        raise NotMultipleChoice
    options = [_gift_text(text, markup) for _, _, text in parts]
    if any("<img" in part[2] and not text for part, text in zip(parts, options, strict=True)):
        raise NotMultipleChoice  # a choice among pictures
    key = {"answerlabel": label(right[0])} if right else {}
    return [{"question": stem, "options": options} | key]


def _is_right(sign: str, share: str) -> bool:
    return share.partition(".")[0] == "100" if share else sign == "="


def _gift_text(written: str, markup: str) -> str:
    """Give the text that Moodle shows. `markup` is the question's, unless the text has its own."""
    if mark := _MARKUP.match(written):
        markup, written = mark[1], written[mark.end() :]
    text = written.translate(_RESTORED).strip()
    if markup == "markdown":
        has_tags = bool(_FORMATTING.search(text))
        text = without_tags(MarkdownIt("commonmark", {"html": has_tags}).renderInline(text))
    elif markup == "html" or (markup == "moodle" and _FORMATTING.search(text)):
        text = without_tags(text)
    elif markup == "moodle":
        text = _ENTITY.sub(lambda found: html.unescape(found[0]), text)
    return " ".join(text.split())


def is_kahoot_header(cells: Sequence[str]) -> bool:
    return any(map(_KAHOOT_QUESTION.match, cells))


def kahoot_rows(row: Mapping[str, Any]) -> list[dict[str, Any]] | None:
    """Read a row of Kahoot's template, or return None for another layout.

    Its column names carry instructions, and its unused rows hold only a number and a time limit.
    """
    if not is_kahoot_header(list(row)):
        return None
    fields = {}
    for name, cell in row.items():
        if _KAHOOT_QUESTION.match(name):
            fields["question"] = cell
        elif option := _KAHOOT_OPTION.match(name):
            fields[f"option{option[1]}"] = cell
        elif name.lower().startswith("correct answer"):
            fields["answerlabel"] = cell
    return [fields] if any(str(cell).strip() for cell in fields.values()) else []


def quizizz_rows(row: Mapping[str, Any]) -> list[dict[str, Any]] | None:
    """Read a row of Quizizz's template, or return None for another layout.

    Its first row is guidance, and its questions are of several types.
    """
    keyed = {key_of(name): value for name, value in row.items()}
    if not keyed.keys() >= _QUIZIZZ_COLUMNS or "answerkey" in keyed:
        return None
    if sum(bool(_QUIZIZZ_GUIDANCE.search(str(cell))) for cell in keyed.values()) >= 3:
        return []
    key, kind = str(keyed.pop("correctanswer")), key_of(str(keyed["questiontype"]))
    if kind in _QUIZIZZ_OTHER_TYPES or (kind == "checkbox" and "," in key):
        raise NotMultipleChoice
    return [keyed | {"answerlabel" if key.strip().isdecimal() else "answerkey": key}]

"""Moodle's GIFT: `A question {=right ~wrong ~wrong}`, with blank lines between questions."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from qa_data.errors import InputError
from qa_data.questions.layouts.shown_text import from_html, from_markdown, from_text_or_html
from qa_data.questions.records import NotMultipleChoice, label

_ESCAPE = re.compile(r"\\[~=#{}:\\n]|(?<=&)#(?=(?:\d+|x[\dA-Fa-f]+);)")  # the second is in &#39;
_HIDDEN = 0x10FF00  # an escaped sign waits in this private part of Unicode while the text is cut
_RESTORED = {_HIDDEN + ord(sign): sign for sign in "~=#{}:\\"} | {_HIDDEN + ord("n"): "\n"}
_EXPORTED = re.compile(r"\$CATEGORY:|// question: \d+ +name:")
_QUESTION = re.compile(
    r"\s*+(?:::(?P<title>(?s:.*?))::)?+"
    r"(?P<before>[^{}]*)(?:\{(?P<answers>[^{}]*)\}(?:[ \t]*//.*)?(?P<after>[^{}]*))?"
)
_MARKUP = re.compile(r"\s*\[(html|moodle|plain|markdown)\]")
_PREAMBLE = re.compile(r"^(?:\d*:[A-Z_]+:|//[^=~\n]*)\s*")  # a cloze's type, or a comment
_CHOICE = re.compile(r"([=~])\s*(?:%(-?[\d.]+)%)?([^=~#]*)(?:#[^=~]*)?")
_EQUALS = re.compile(r"(?<=[^\s~=])=|(?<=[^\s~=] )=(?= )")  # as in 2+2=4 and x = 2
_TRUTHS = {"T": "A", "TRUE": "A", "F": "B", "FALSE": "B"}


def is_moodle_export(lines: Sequence[tuple[int, str]]) -> bool:
    return any(_EXPORTED.match(line) for _, line in lines)


def is_gift(lines: Sequence[tuple[int, str]]) -> bool:
    head = "\n".join(line for _, line in lines[:200])
    return bool(re.search(r"\{\s*(?:~|=[^{}]*~|(?:T|F|TRUE|FALSE)\s*[#}])", head))


def blocks(lines: Sequence[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Yield the text of each question, after the number of its first line."""
    kept = ((n, line) for n, line in lines if not line.lstrip().startswith(("//", "$CATEGORY")))
    for filled, group in groupby(kept, key=lambda entry: bool(entry[1].strip())):
        numbers, texts = zip(*group, strict=True)
        if filled:
            yield numbers[0], "\n".join(texts)


def rows_of(block: str) -> list[dict[str, Any]]:
    """Read one question. Its title serves as its text if it has no other."""
    if not (found := _QUESTION.fullmatch(_ESCAPE.sub(_hidden, block))):
        raise InputError(
            "a question needs one pair of braces, and a blank line after it; write any other "
            "brace as \\{ or \\}."
        )
    if found["answers"] is None:
        raise NotMultipleChoice  # a description
    before, after = found["before"], found["after"]
    answers = found["answers"].partition("####")[0].strip()  # the rest is general feedback
    markup = mark[1] if (mark := _MARKUP.match(before)) else "moodle"
    if key := _TRUTHS.get(answers.partition("#")[0].strip().upper()):
        fields, blank = {"options": ["True", "False"], "answerlabel": key}, ""
    else:
        fields = _choices(answers, markup)
        blank = " _____ " if "<img" not in after and _shown(after, markup) else ""
    stem = _shown(before.rstrip() + blank + after, markup) or _shown(found["title"] or "", "plain")
    return [{"question": stem} | fields]


def _hidden(escaped: re.Match[str]) -> str:
    return chr(_HIDDEN + ord(escaped[0][-1]))


def _choices(answers: str, markup: str) -> dict[str, Any]:
    """Give the options between the braces, and the label of the right one if there is one."""
    if answers.startswith("#") or "~" not in answers:
        raise NotMultipleChoice  # a number, an essay, a short answer or pairs to match
    answers = _PREAMBLE.sub("", answers)
    if _has_an_option_a_line(answers):
        answers = _EQUALS.sub(_hidden, answers)
    parts = _CHOICE.findall(answers if answers.startswith(("=", "~")) else f"~{answers}")
    right = [k for k, (sign, share, _) in enumerate(parts) if _is_right(sign, share)]
    if len(right) > 1 or (not right and any(share for _, share, _ in parts)):
        raise NotMultipleChoice
    options = [_shown(text, markup) for _, _, text in parts]
    return {"options": options} | ({"answerlabel": label(right[0])} if right else {})


def _has_an_option_a_line(answers: str) -> bool:
    """Tell whether the right option and all the wrong ones begin lines.

    A = inside a line is then an equals sign that its author forgot to escape.
    """
    signs = re.findall(r"(?m)^[ \t]*([=~])", answers)
    return "=" in signs and signs.count("~") == answers.count("~")


def _is_right(sign: str, share: str) -> bool:
    return share.partition(".")[0] == "100" if share else sign == "="


def _shown(written: str, markup: str) -> str:
    """Give the text that Moodle shows. `markup` is the question's, unless the text has its own."""
    if mark := _MARKUP.match(written):
        markup, written = mark[1], written[mark.end() :]
    text = written.translate(_RESTORED).strip()
    if markup == "plain":
        return " ".join(text.split())
    return {"html": from_html, "markdown": from_markdown, "moodle": from_text_or_html}[markup](text)

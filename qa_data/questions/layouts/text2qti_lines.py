"""The entries of a quiz for text2qti, and the signs that tell one from another typed exam.

An entry begins with a mark, such as `1.`, `*b)` or `...`, and goes on over indented lines. Other
exams begin lists, sums and blanks with the marks of feedback, so the whole file decides.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from qa_data.errors import InputError
from qa_data.files.opening import File
from qa_data.questions.layouts.exam_lines import ANSWER, NUMBER, REMARK, TITLE, Numbered, letter_of

_MARKS = {
    "question": r"\d+\.\s+(?=\S)",
    "choice": r"\*?[A-Za-z]\)\s+(?=\S)",
    "box": r"\[[ *]?\]\s+(?=\S)",
    "free_answer": r"[*=]\s+(?=\S)|(?:_{3,}|\^{3,})\s*$",
    "feedback": r"(?:\.\.\.|\u2026|!)\s+(?=\S)|[-+]\s+(?=.*[^\W\d]{2})",  # + 30 is part of a sum
    "comment": r"%|COMMENT\s*$",
    "region": r"(?i:text(?: title)?):\s+(?=\S)",
    "program": r"```+\s*\{.*\.run\b",
    "heading": r"(?i:title|points):",
    "setting": r"(?:END_)?GROUP\s*$|(?i:quiz (?:title|description)|(?:solutions )?pick"
    r"|points per question|shuffle answers|show correct answers|one question at a time"
    r"|can.t go back|feedback is solution|solutions (?:sample|randomize) groups):",
}
_MARK = re.compile("|".join(f"(?P<{kind}>{mark})" for kind, mark in _MARKS.items()))
_OPTION = re.compile(rf"(\s*)(?:{_MARKS['choice']}|{_MARKS['box']})")
_DOTS = ("...", "\u2026")
_SIDE_BY_SIDE = re.compile(r"(?i)\S(?:\t|  )\s*\*?[a-h]\)\s|^\*?a\).* \*?b\) ")
_MARKDOWN = re.compile(r"<!--|```|!\[.*\]\(|(?<!\S)\*\*\w")
_UNSEEN = ("feedback", "run_on", "comment", "program", "heading", "setting")
ANSWERS = ("choice", "box", "free_answer")


@dataclass
class Entry:
    """A line and those that continue it. `kind` names its mark, and is "" if it has none.

    A "run_on" is a line of feedback that should have been indented.
    """

    kind: str
    mark: str
    lines: list[Numbered]

    @property
    def text(self) -> str:
        return "\n".join(line.strip() for _, line in self.lines)[len(self.mark) :].strip()

    @property
    def sign(self) -> str:
        return self.mark.strip()


def entries_of(lines: Sequence[Numbered]) -> list[Entry]:
    """Group the lines. The margin is where the options begin."""
    indents = [len(found[1].expandtabs(4)) for _, line in lines if (found := _OPTION.match(line))]
    margin, entries, rest = min(indents, default=0), list[Entry](), iter(lines)
    has_long_comments = any(line.strip() == "END_COMMENT" for _, line in lines)
    for number, line in rest:
        if entries and _continues(entries[-1], line, margin):
            entries[-1].lines.append((number, line))
            continue
        entry = _entry(number, line, entries[-1] if entries else Entry("", "", []))
        if entry.kind == "program":
            entry.lines += takewhile(lambda below: below[1].strip() != "```", rest)
        elif entry.sign == "COMMENT" and has_long_comments:
            entry.lines += takewhile(lambda below: below[1].strip() != "END_COMMENT", rest)
        entries.append(entry)
    for above, entry in pairwise(entries):
        if above.sign == entry.sign in ("-", "+"):  # a list repeats its sign
            above.kind = entry.kind = ""
    return entries


def _continues(entry: Entry, line: str, margin: int) -> bool:
    if entry.kind == "choice" and line.lstrip().startswith(_DOTS):
        return False
    return not line.strip() or line.expandtabs(4).startswith(" " * (margin + 2))


def _entry(number: int, line: str, above: Entry) -> Entry:
    last = above.lines[-1][1].strip() if above.lines else ""
    is_percentage = above.kind == "question" and last[-1:].isalnum() and re.match("% [a-z]", line)
    is_list_item = re.match(r"\s+[-+!]", line)
    if (found := _MARK.match(line.lstrip())) and not (is_percentage or is_list_item):
        return Entry(str(found.lastgroup), found[0], [(number, line)])
    is_prose = not (letter_of(line) or NUMBER.match(line) or ANSWER.match(line))
    runs_on = above.kind in ("feedback", "run_on") and last and is_prose
    return Entry("run_on" if runs_on else "", "", [(number, line)])


def with_their_entries(entries: Sequence[Entry]) -> Iterator[tuple[Entry, list[Entry]]]:
    """Yield each question, with the entries between it and the next."""
    starts = [k for k, entry in enumerate(entries) if entry.kind == "question"]
    for start, end in pairwise([*starts, len(entries)]):
        yield entries[start], list(entries[start + 1 : end])


def visible_lines(entries: Sequence[Entry]) -> list[Numbered]:
    """Keep the lines that a student sees, and the blank ones."""
    return [
        (number, line)
        for entry in entries
        for number, line in entry.lines
        if entry.kind not in _UNSEEN or not line.strip()
    ]


def follows_the_rules(lines: Sequence[Numbered]) -> bool:
    """Tell whether a file is a whole quiz, which need not have an option `a)`."""
    return is_well_formed(entries_of(lines))


def is_well_formed(entries: Sequence[Entry]) -> bool:
    """Tell whether every line follows text2qti's rules, and none has another exam's habits."""
    if any(entry.kind in ("", "run_on") and entry.text for entry in entries):
        return False
    for choice in (entry for entry in entries if entry.kind == "choice"):
        first, *others = (line.strip() for _, line in choice.lines)
        if _SIDE_BY_SIDE.search(first) or any(map(_begins_anew, others)):
            return False
    keyed = [_has_one_key(below) for _, below in with_their_entries(entries)]
    return bool(keyed) and all(keyed)


def _begins_anew(line: str) -> bool:
    is_title = line[:1].isupper() and TITLE.match(line)
    return bool(is_title or _OPTION.match(line) or REMARK.match(line) or ANSWER.match(line))


def _has_one_key(entries: Sequence[Entry]) -> bool:
    if stars := [entry.sign.startswith("*") for entry in entries if entry.kind == "choice"]:
        return len(stars) > sum(stars) == 1
    return any(entry.kind in ANSWERS for entry in entries)


def is_text2qti(file: File, entries: Sequence[Entry]) -> bool:
    """Tell whether the marks mean what they do in text2qti. A file in doubt is refused."""
    if any(a.kind == "choice" and b.sign in _DOTS for a, b in pairwise(entries)):
        return True
    if not any(entry.kind in ("choice", "box") and "*" in entry.sign for entry in entries):
        return False
    if any(entry.kind in ("setting", "program") or entry.sign == "%" for entry in entries):
        return True
    if is_well_formed(entries) and _has_own_syntax(entries):
        return True
    return _has_feedback_on_questions(file, entries)


def _has_own_syntax(entries: Sequence[Entry]) -> bool:
    """Look for what typed exams lack: more kinds of entry, Markdown, and letters out of order."""
    for question, below in with_their_entries(entries):
        lines = [line for entry in (question, *below) for _, line in entry.lines]
        letters = [letter_of(line) for line in lines if _OPTION.match(line)]
        if letters != sorted(set(letters)):
            return True
    kinds = ("box", "comment", "region", "heading")
    return any(e.kind in kinds or _MARKDOWN.search(e.text) or _has_paragraphs(e) for e in entries)


def _has_paragraphs(entry: Entry) -> bool:
    """Tell whether an option goes on after a blank line, in line with its first word."""
    below = (line for (_, above), (_, line) in pairwise(entry.lines) if not above.strip())
    first = next(filter(str.strip, below), "")
    is_aligned = len(first) - len(first.lstrip()) == len(entry.mark)
    return entry.kind == "choice" and is_aligned


def _has_feedback_on_questions(file: File, entries: Sequence[Entry]) -> bool:
    """Judge the marked lines under the questions, where nothing else shows what the file is."""
    verdicts: dict[bool | None, Entry] = {}
    for question, below in with_their_entries(entries):
        marked = list(takewhile(lambda entry: entry.kind == "feedback", below))
        worded = [entry for entry in marked if re.search(r"[^\W\d]{3}", entry.text)]
        is_padded = any(entry.sign in "+-" and len(entry.mark) > 2 for entry in worded)
        signs = {entry.sign for entry in worded}
        if is_padded or "!" in signs or {"+", "-"} <= signs:
            return True
        if marked and below[len(marked) :] and below[len(marked)].kind in ANSWERS:
            verdicts.setdefault(_is_feedback(question.text, marked[0]), marked[0])
    if (True in verdicts) != (False in verdicts):
        return True in verdicts
    if verdicts and is_well_formed(entries):
        entry = next(iter(verdicts.values()))
        raise InputError(
            f'{file}, line {entry.lines[0][0]}: the text after "{entry.sign}" could be part of the '
            "question, or text2qti's feedback. If it is part of the question, indent it; if it is "
            'feedback, begin the file with a line such as "Quiz title: Birds".'
        )
    return False


def _is_feedback(question: str, entry: Entry) -> bool | None:
    """Tell a sentence under a finished question from that question's end. None is doubt."""
    is_capital = entry.text[0].isupper()
    if question.endswith((":", *_DOTS)) or not (is_capital or question.endswith("?")):
        return False
    is_finished = question.endswith(("?", "."))
    return True if is_finished and is_capital and entry.sign != "-" else None  # - may be speech

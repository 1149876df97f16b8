"""The lines of a quiz for text2qti that no student sees: feedback, comments and settings.

Its questions are those of a typed exam, with options such as `a)` and `*b)`. Feedback follows `...`
under an option, and `...`, `+`, `-` or `!` under a question. Other exams begin lists, sums and
blanks with the same signs, so the whole file decides what they mean.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from qa_data.questions.layouts.exam_lines import ANSWER, NUMBER, Numbered, letter_of

_CHOICE = re.compile(r"(\s*)(\*?)[A-Za-z]\)\s")
_MARK = re.compile(r"(\.\.\.|\u2026|[-+!])\s+(\S)")
_DOTS = ("...", "\u2026")
_SETTING = re.compile(
    r"(?:END_)?(?:GROUP|COMMENT)\s*$|(?i:quiz (?:title|description)|(?:solutions )?pick"
    r"|points per question|shuffle answers|show correct answers|one question at a time"
    r"|can't go back|feedback is solution|solutions (?:sample|randomize) groups):"
)
_ASIDE = re.compile(r"%|[Tt]itle:")


@dataclass
class _Entry:
    """A line and those that continue it. `mark` is the sign of feedback that it begins with."""

    mark: str
    lines: list[Numbered] = field(default_factory=list)

    @property
    def text(self) -> str:
        return self.lines[0][1].lstrip()


def without_feedback(lines: Sequence[Numbered]) -> Sequence[Numbered]:
    """Keep the lines that a student sees. An exam of another kind keeps all its lines."""
    choices = [found for _, line in lines if (found := _CHOICE.match(line))]
    if not choices:
        return lines
    entries = _entries(lines, min(len(choice[1]) for choice in choices))
    of_options, of_questions = _marked(entries)
    settings = [entry for entry in entries if _SETTING.match(entry.lines[0][1])]
    is_keyed = any(choice[2] for choice in choices)
    is_sure = bool(of_options) or (
        is_keyed and (bool(settings) or any(_is_text2qti(marked) for _, marked in of_questions))
    )
    hidden = list(of_options)
    for above, marked in of_questions:
        if is_sure or (is_keyed and _are_remarks(above, marked)):
            hidden += marked
    if is_sure:
        hidden += settings + [entry for entry in entries if _ASIDE.match(entry.text)]
    elif is_keyed:
        hidden += [entry for entry in entries if re.match(r"% *[A-Z]", entry.text)]
    numbers = {number for entry in hidden for number, line in entry.lines if line.strip()}
    return [(number, line) for number, line in lines if number not in numbers]


def _entries(lines: Sequence[Numbered], margin: int) -> list[_Entry]:
    """Group the lines. `margin` is how far the options are indented."""
    entries: list[_Entry] = []
    in_comment = False
    for number, line in lines:
        depth = len(line) - len(line.lstrip())
        found = _MARK.match(line, depth)
        mark = found[1] if found and (not depth or found[1] in _DOTS) else ""
        is_first = not entries or (bool(mark) and not entries[-1].mark)
        if not in_comment and (is_first or not _continues(entries[-1], line, depth > margin)):
            entries.append(_Entry(mark))
        entries[-1].lines.append((number, line))
        in_comment = entries[-1].text.rstrip() == "COMMENT" and line.rstrip() != "END_COMMENT"
    if in_comment:  # it never ends, so it is a mere word
        return [*entries[:-1], *_entries(entries[-1].lines[1:], margin)]
    return entries


def _continues(entry: _Entry, line: str, is_indented: bool) -> bool:
    """Feedback also runs on over lines that should have been indented, up to a blank one."""
    if not line.strip() or (is_indented and not _CHOICE.match(entry.text)):
        return True
    begins = (_MARK.match(line), letter_of(line), NUMBER.match(line), ANSWER.match(line))
    if any(begins) or _SETTING.match(line):
        return False
    return is_indented or bool(entry.mark and entry.lines[-1][1].strip())


def _marked(entries: Sequence[_Entry]) -> tuple[list[_Entry], list[tuple[str, list[_Entry]]]]:
    """Give the options' feedback, and what may be each question's, after the text above that."""
    of_options, of_questions = [], []
    for owner, marked in _runs(entries):
        marks = [entry.mark for entry in marked]
        if _CHOICE.match(owner.text):
            of_options += marked if marks[0] in _DOTS else []
        elif NUMBER.match(owner.text):
            # A list is indented, or repeats its sign.
            single = [entry for entry in marked if marks.count(entry.mark) == 1]
            if found := [entry for entry in single if entry.text == entry.lines[0][1]]:
                of_questions.append(("".join(line for _, line in owner.lines), found))
    return of_options, of_questions


def _runs(entries: Sequence[_Entry]) -> Iterator[tuple[_Entry, list[_Entry]]]:
    """Yield each question or option that has marked entries below it, with those."""
    owner, marked = None, list[_Entry]()
    for entry in entries:
        if entry.mark:
            marked.append(entry)
        elif letter_of(entry.text) or NUMBER.match(entry.text):
            if owner and marked:
                yield owner, marked
            owner, marked = entry, []
    if owner and marked:
        yield owner, marked


def _is_text2qti(marked: Sequence[_Entry]) -> bool:
    """Tell whether words follow both `+` and `-`, or are padded to line up with the options."""
    worded = [entry for entry in marked if re.search(r"[^\W\d]{3}", entry.text)]
    is_padded = any(re.match(r"[-+!]   ?\S", entry.text) for entry in worded)
    return is_padded or {"+", "-"} <= {entry.mark for entry in worded}


def _are_remarks(above: str, marked: Sequence[_Entry]) -> bool:
    """Tell whether the question is whole without these entries, and they begin a new sentence."""
    first = _MARK.findall(marked[0].text)[0][1]
    return not above.rstrip().endswith((":", *_DOTS)) and (first.isupper() or "?" in above)

"""An exam as it is typed, in plain text or in Word: each question above its lettered options.

The key follows each question, as "ANSWER: B" does in the Aiken format, or is a star at the right
option, or is a list at the end.
"""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import Any

from qa_data.errors import InputError, at_line
from qa_data.files.notation import UNREAD_FORMULA
from qa_data.files.opening import File
from qa_data.questions.layouts.exam_lines import ANSWER, NUMBER, OptionGroup, groups_of, letter_of
from qa_data.questions.records import NotMultipleChoice, label, warn_of_left_out

Lines = Sequence[tuple[int, str]]  # each after its number
_TEXT = r"(?:\w+ ){0,2}?(?:passage|text|story|paragraph|article|excerpt|selection|poem)\b"
_PASSAGE_FOLLOWS = re.compile(
    rf"(?i)\b(?:read|refers? to|based on|use) (?:the|this) {_TEXT}[^:]*:?(.*)"
    r"|^\W*(?:reading )?(?:passage|text)(?: \w{1,5})?\W*(?::.*)?$"
)
_SECOND_SET = "FGHJK"  # the letters of every other question in some exams
_MANY_WORDS = 80  # between two questions; instructions have fewer
_HEAD = 400  # lines
_KEY_HEADING = re.compile(
    r"(?i)\W*(?:(?:[a-z][^?\t]{0,40}? )?answer (?:key|sheet)"
    r"|(?:correct |teacher.?s )?(?:answers|key)|solutions|mark scheme)\b"
    r"(?:\W*$|\s*\(.*\)\W*$| (?:for|and|to|&) .{0,60}$|\s*[:\u2013-]\s*(.*))"
)
_KEY_NUMBER = r"(?:[Qq](?:uestion)?\s*)?\(?(\d{1,4})\s*[.):=\u2013\u2014-]?\s*"
_PAIR = re.compile(rf"{_KEY_NUMBER}\(?([A-Za-z])\b[.)]?[\s,;]*")
_PAIRS = re.compile(rf"\s*(?:{_PAIR.pattern})++")
_ENTRY = re.compile(rf"\s*(?!\d+ (?:points?|marks?|pts)\b){_KEY_NUMBER}(\S.*)")
_ROW_OF_NUMBERS = re.compile(r"\D*\d+(?:\s+\d+)+\s*")


@dataclass
class TypedQuestion:
    number: int | None
    stem: str
    passage: str
    group: OptionGroup
    listed_key: str = ""  # from the key at the end


def is_exam(lines: Lines) -> bool:
    """Tell whether options begin a line, or there is a key that is not after a tab on each line."""
    head = [line for _, line in lines[:_HEAD] if line.strip()]
    if not head or re.search(r"\S\t\W*\w\W*$", head[0]):
        return False
    below = any(letter_of(line) == "A" != letter_of(above) for above, line in pairwise(head))
    return below or any(map(ANSWER.match, head)) or bool(_split_off_key(lines)[1])


def typed_questions(file: File, lines: Lines, answers: bool) -> list[tuple[int, TypedQuestion]]:
    """Return each question, after the number of its first line."""
    body, key = _split_off_key(lines)
    questions, others, passage = [], dict[int, int | None](), ""
    for group in groups_of(body):
        start = _start_of_stem(group.lead) if group.options else len(group.lead)
        above, stem = group.lead[:start], group.lead[start:]
        if found := _passage_in(file, above, bool(passage)):
            passage = found
        else:
            others |= _other_questions(above)
        if group.options:
            text = " ".join(filter(None, (line.strip() for _, line in stem)))
            typed = TypedQuestion(_number(text), NUMBER.sub("", text), passage, group)
            questions.append((stem[0][0] if stem else group.line, typed))
    warn_of_left_out(file, list(others))
    if answers:
        _give_keys(file, [typed for _, typed in questions], set(others.values()), key)
    return questions


def rows_of(typed: TypedQuestion) -> list[dict[str, Any]]:
    marked = sorted(typed.group.options, key=lambda option: option[0])
    if UNREAD_FORMULA in typed.stem or any(UNREAD_FORMULA in text for _, text in marked):
        raise NotMultipleChoice
    for k, (letter, _) in enumerate(marked):
        due = _SECOND_SET[k : k + 1] if marked[0][0] == "F" else label(k)
        if letter != due:
            fault = f"{letter} occurs twice" if letter < due else f"{due} is missing"
            raise InputError(f"option {fault}; letter the options in order.")
    ends = [letter for letter, text in marked if text.endswith("*")]
    if typed.group.starred or len(ends) > 1:
        ends = []  # these stars are part of the options
    options = {mark: text.removesuffix("*") if mark in ends else text for mark, text in marked}
    key = typed.listed_key or typed.group.answer or ", ".join(typed.group.starred or ends)
    fields = {"question": typed.stem, "options": options, "passage": typed.passage}
    return [fields | _key_fields(key, list(options.values()))]


def _number(line: str) -> int | None:
    return int(found[1] or found[2]) if (found := NUMBER.match(line)) else None


def _start_of_stem(lead: Lines) -> int:
    """Find the last number that is not in a list inside the stem, or the last paragraph."""
    first = max((k + 1 for k, (_, line) in enumerate(lead) if ANSWER.match(line)), default=0)
    numbered = [(k, n) for k in range(first, len(lead)) if (n := _number(lead[k][1])) is not None]
    if numbered:
        count, numbers = numbered[-1][1], [n for _, n in numbered]
        has_list = 2 <= count < len(numbers) and numbers[-count:] == list(range(1, count + 1))
        return numbered[-1 - count * has_list][0]
    breaks = (k for k in range(first + 1, len(lead)) if lead[k][1].strip())
    return max((k for k in breaks if not lead[k - 1][1].strip()), default=first)


def _other_questions(lines: Lines) -> dict[int, int | None]:
    """Return the numbers of questions without options, by line. An unnumbered one has None."""
    numbered: dict[int, int | None] = {at: n for at, text in lines if (n := _number(text))}
    return numbered or {at: None for at, text in lines if ANSWER.match(text)}


def _passage_in(file: File, lines: Lines, after_passage: bool) -> str:
    """Return what follows an instruction to read. It serves the questions up to the next."""
    for k, (_, line) in enumerate(lines):
        if cue := _PASSAGE_FOLLOWS.search(line):
            below = "\n".join([cue[1] or "", *(text for _, text in lines[k + 1 :])]).strip()
            beside = line.partition(":")[2].strip()  # a title, unless it is all that there is
            return below or (beside if beside.endswith((".", "!", "?")) else "")
    if sum(len(line.split()) for _, line in lines) > _MANY_WORDS // (8 if after_passage else 1):
        warnings.warn(
            f"{file}, line {lines[0][0]}: the text from here to the next question is not read; if "
            'it is a passage, put the line "Read the passage." above it.',
            stacklevel=2,
        )
    return ""


def _give_keys(file: File, exam: list[TypedQuestion], others: set[int | None], key: Lines) -> None:
    """Give each question its key. If the exam's numbers start again, so must the key's."""
    owners, entries = defaultdict(list), defaultdict(list)
    any_numbered = any(typed.number is not None for typed in exam)
    for position, typed in enumerate(exam, 1):
        owners[typed.number if any_numbered else position].append(typed)
    for line, number, text in _key_entries(file, key):
        entries[number].append((line, text))
    for number, keys in entries.items():
        with at_line(file, keys[0][0]):
            if len(keys) == len(owners[number]):
                for typed, (_, text) in zip(owners[number], keys, strict=True):
                    typed.listed_key = text
            elif owners[number] or number not in others:
                raise InputError(
                    f"the number {number} stands {len(keys)} times in the key and "
                    f"{len(owners[number])} times among the questions; number them alike."
                )


def _split_off_key(lines: Lines) -> tuple[Lines, Lines]:
    """Return the questions' lines and the key's, which has a heading or is a run of "1. B"."""
    filled = [k for k, (_, line) in enumerate(lines) if line.strip()]
    for place, k in enumerate(filled[2:], 2):
        if heading := _KEY_HEADING.fullmatch(lines[k][1].strip()):
            rest, below = heading[1] or "", [lines[j][1] for j in filled[place + 1 : place + 5]]
            if _PAIRS.fullmatch(rest):
                return lines[:k], [(lines[k][0], rest), *lines[k + 1 :]]
            # Unlike a legend or one question's key, it has numbers below it, and no options.
            has_numbers = any(_ENTRY.match(row) or _ROW_OF_NUMBERS.fullmatch(row) for row in below)
            if has_numbers and "A" not in map(letter_of, below) and len(rest) != 1:
                return lines[:k], lines[k + 1 :]
    last = list(takewhile(lambda k: _PAIRS.fullmatch(lines[k][1]), reversed(filled)))
    return (lines[: last[-1]], lines[last[-1] :]) if last else (lines, [])


def _key_entries(file: File, lines: Lines) -> Iterator[tuple[int, int, str]]:
    """Yield the line, the question's number and its key. Lines with no number are remarks."""
    filled = (entry for entry in lines if entry[1].strip())
    for number, line in filled:
        if _PAIRS.fullmatch(line):
            yield from ((number, int(n), letter) for n, letter in _PAIR.findall(line))
        elif _ROW_OF_NUMBERS.fullmatch(line) and not re.match(r"\s*\d+[.)]", line):
            numbers = re.findall(r"\d+", line)
            letters = re.findall(r"\b[A-Za-z]\b", next(filled, (0, ""))[1])
            with at_line(file, number):
                if len(letters) != len(numbers):
                    raise InputError("this row of numbers needs a row of as many letters below it.")
                yield from ((number, int(n), key) for n, key in zip(numbers, letters, strict=True))
        elif entry := _ENTRY.match(line):
            yield number, int(entry[1]), entry[2].strip()


def _key_fields(key: str, options: Sequence[str]) -> dict[str, str]:
    """Read a key: a letter, which a remark may follow, or else an option's text."""
    same = [option for option in options if option.rstrip(".").lower() == key.rstrip(".").lower()]
    if same and len(key.strip("().")) > 1:
        return {"answertext": same[0]}
    letter = re.match(r"\(?([A-Za-z])(?:$|[.):]|\s+[-\u2013\u2014(]|\t)", key)
    if re.fullmatch(r"(?i)(?:\(?[a-h]\)?\s*(?:[,;/&]|and)\s*)+\(?[a-h]\)?", key):
        return {"answerlabel": re.sub("[()]", "", key)}  # several, which is then reported
    return {"answerlabel": letter[1]} if letter else {"answer": key}

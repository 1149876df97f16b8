"""What a file of questions holds, and everything that is wrong with it."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from qa_data import babi, quizbowl
from qa_data.annotation import folded, plain
from qa_data.faults import collecting
from qa_data.layout import Layout
from qa_data.readers import read_file
from qa_data.records import Question, label
from qa_data.split_files import by_split, split_files
from qa_data.text_files import File, stream_lines, suffix_of


def inspect(path: Path, layout: Layout) -> dict[str, Any]:
    """The file, and the other splits that its name selects."""
    files, parts, faults = split_files(path), [], []
    splits: dict[str, list[Any]] = defaultdict(list)
    with warnings.catch_warnings(record=True, action="always") as doubts:
        for split, file in files.items():
            form = None
            questions: list[Any] = []
            with collecting() as found:
                form, questions = _read(file, layout)
                if isinstance(questions[0], Question):
                    by_split(file, questions)
            if found[1:] and "holds no questions" in found[-1]:
                found.pop()  # it does, but each is bad
            faults += sorted(found, key=_line)
            parts.append({"file": str(file), "format": form} | _contents(questions))
            for question in questions:
                splits[getattr(question, "split", None) or split].append(question)
    return {
        "questions": parts[0]["questions"],
        "files": parts,
        "overlap": [_overlap(a, b, splits) for a, b in combinations(splits, 2)],
        "warnings": [str(doubt.message) for doubt in doubts or ()],
        "faults": faults,
    }


def _line(fault: str) -> float:
    return int(found[1]) if (found := re.search(r", (?:line|question) (\d+): ", fault)) else 1e99


def _read(file: File, layout: Layout) -> tuple[str, list[Any]]:
    head = ""
    if suffix_of(file) != ".xlsx":
        with warnings.catch_warnings(action="ignore"):  # its reader will give them
            for _, line in stream_lines(file):
                if len(head := f"{head} {line}".strip()[:1000]) == 1000:
                    break
    if suffix_of(file) == ".txt" and re.match(r"1 [^?\t]* 2 ", head):
        return "bAbI", babi.read_stories(file)
    if re.search(r'"(qanta_id|tokenizations|page)"\s*:|^\W*Question ID\W+Fold', head) and (
        not re.search(r'(?i)"(question|stem)"\s*:', head) and not layout.columns
    ):
        return "quiz bowl", quizbowl.read_tossups(file)
    return read_file(file, True, layout)


def _tidy(text: str) -> str:
    return " ".join(folded(plain(text)).split())


def _content(q: Any) -> Hashable:
    if isinstance(q, Question):
        return hash(q.passage), _tidy(q.question), frozenset(map(_tidy, q.options))
    return (q.facts, q.question) if isinstance(q, babi.StoryQuestion) else q.sentences


def _passages(questions: Sequence[Any]) -> set[str]:
    return {q.passage for q in questions if getattr(q, "passage", None)}


def _contents(questions: Sequence[Any]) -> dict[str, Any]:
    same = defaultdict(list)
    for question in questions:
        same[_content(question)].append(question.id)
    keys = [q.answer for q in questions if q.answer is not None]
    if all(isinstance(key, int) for key in keys):
        answers = {label(key): count for key, count in sorted(Counter(keys).items())}
    else:
        answers = dict(
            Counter(k if isinstance(k, str) else ",".join(k) for k in keys).most_common()
        )
    options = Counter(len(q.options) for q in questions if isinstance(q, Question))
    return {
        "questions": len(questions),
        "answered": len(keys),
        "passages": len(_passages(questions)),
        "splits": dict(Counter(filter(None, (getattr(q, "split", None) for q in questions)))),
        "options": {str(size): count for size, count in sorted(options.items())},
        "answers": answers,
        "duplicates": [ids for ids in same.values() if len(ids) > 1],
    }


def _overlap(first: str, second: str, splits: dict[str, list[Any]]) -> dict[str, Any]:
    known = set(map(_content, splits[first]))
    return {
        "splits": [first, second],
        "questions": [q.id for q in splits[second] if _content(q) in known],
        "passages": len(_passages(splits[first]) & _passages(splits[second])),
    }

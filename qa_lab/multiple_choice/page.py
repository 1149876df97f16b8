"""The page of explanations in HTML. Its template escapes every text that comes from a user."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from qa_data import Question
from qa_data.files import check_page, new_file
from qa_lab.multiple_choice.paragraphs import surroundings
from qa_lab.reports import Case, Explanation, largest_shares, leading, place, reworded
from retrieval import Index

Piece = tuple[str, str | None]  # some text and, if it is aligned, "option" or "question"


def write_page(
    path: Path,
    title: str,
    entries: Sequence[tuple[Question, Explanation]],
    index: Index | None,
    browse: bool,
) -> None:
    """Write one self-contained page. With `browse`, the entries are folded and can be filtered."""
    from jinja2 import Environment, PackageLoader, StrictUndefined  # slow to import

    check_page(path)
    loader = PackageLoader("qa_lab.multiple_choice")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    pages.globals |= {
        "hypothesis_pieces": _hypothesis_pieces,
        "evidence_pieces": _evidence_pieces,
        "place": place,
        "largest": largest_shares,
        "leading": leading,
        "reworded": reworded,
    }
    shown = [
        (question, e, surroundings(question, [*e.chosen.evidence, *e.rival.evidence], index))
        for question, e in entries
    ]
    page = pages.get_template("explanations.html").render(title=title, entries=shown, browse=browse)
    with new_file(path) as draft:
        draft.write_text(page, "utf-8")


def _hypothesis_pieces(case: Case, sentences: int) -> Iterator[Piece]:
    """Mark the words that are aligned with the first `sentences` pieces of evidence."""
    links = [link for link in case.alignment if link.sentence < sentences]
    return _pieces(case.hypothesis, ((a.start, a.word, _half(case, a.word)) for a in links))


def _evidence_pieces(case: Case, sentence: int) -> Iterator[Piece]:
    links = [link for link in case.alignment if link.sentence == sentence]
    words = ((a.aligned_start, a.aligned_to, _half(case, a.word)) for a in links)
    return _pieces(case.evidence[sentence].text, words)


def _half(case: Case, word: str) -> str:
    in_option = re.search(rf"(?<!\w){re.escape(word)}(?!\w)", case.option, re.IGNORECASE)
    return "option" if in_option else "question"


def _pieces(text: str, words: Iterable[tuple[int, str, str]]) -> Iterator[Piece]:
    at = 0
    for start, word, half in sorted(words):
        if start >= at:
            yield text[at:start], None
            yield word, half
            at = start + len(word)
    yield text[at:], None

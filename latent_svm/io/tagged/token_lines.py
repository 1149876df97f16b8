"""Files with a token on each line: CoNLL and its kin, and tables."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Literal

from latent_svm.io.tagged.clues import is_span_tag
from latent_svm.io.tagged.column_file import ColumnFile, Fault
from latent_svm.io.tagged.conllu import is_no_word
from latent_svm.io.tagged.headers import Top, declared_names, find_top
from latent_svm.io.tagged.layouts import Layout, ends_sentence, find_layout, read_rows
from latent_svm.io.tagged.numbering import words_and_sentences

_USUAL_COMMENT = re.compile(r"#\s*([\w.]+\s*=|(newdoc|newpar|sent_id|id|(begin|end) document)\b)")
_HASHTAG = re.compile(r"#\w+")
_STYLES = {"small": str.islower, "capital": str.isupper, "digit": str.isdecimal}


def parse_conll(
    path: str, lines: list[str], expected_names: Collection[str] = (), is_table: bool = False
) -> ColumnFile:
    """Find the sentences and bad lines. A first row with one of `expected_names` is a header."""
    layout = find_layout(lines, is_table)
    names, top = declared_names(lines), Top()
    if len(names) != layout.width:
        top = find_top(lines, layout, expected_names)
        names = tuple(layout.cells(lines[top.header - 1])) if top.header else ()
    header = lines[top.header - 1] if top.header else None  # which joined files repeat
    body = [""] * top.lines + ["" if line == header else line for line in lines[top.lines :]]

    layout = replace(layout, labels=layout.labels - {*names})
    doubts = list(top.doubts)
    rows, starts, faults = read_rows(_without_comments(body, layout, doubts), layout)
    word, sentences = words_and_sentences(names, rows, starts)
    file = ColumnFile(path, "CoNLL", names, layout.width, sentences, faults, word, doubts)
    return replace(file, lines=lines, separator=layout.separator, header=top.header)


def _without_comments(
    lines: list[str], layout: Layout, doubts: list[Fault]
) -> Iterator[tuple[int, str]]:
    """Yield the other lines with their numbers. One that may be a comment joins the `doubts`."""
    rows = [line for line in set(lines) if not ends_sentence(line) and line[0] != "#"]
    is_numbered = layout.width > 2 and "".join(row[0] for row in rows).isdecimal()
    is_like_conllu = is_numbered and 2 * sum(map(is_no_word, rows)) < len(rows)
    styles, last = set(map(_style, layout.labels)), ""
    for number, line in enumerate(lines, 1):
        if is_like_conllu and is_no_word(line):
            continue
        if line.startswith("#"):
            kind = _kind_of(line, layout, styles, in_sentence=not ends_sentence(last))
            if is_numbered or kind == "comment":
                continue
            if kind == "either":
                flag = f"--column tag={layout.width} (in Python, tag={layout.width - 1})"
                doubts.append((number, f"if this is a comment, delete it; if a word, add {flag}."))
        last = line
        yield number, line


def _kind_of(
    line: str, layout: Layout, styles: set[str], in_sentence: bool
) -> Literal["token", "comment", "either"]:
    """Judge a line that starts with #. `styles` are those of the file's labels."""
    cells, has_spans = layout.cells(line), styles <= {"span"}
    word, label = cells[0], cells[-1]
    has_tag = is_span_tag(label)
    if layout.width == 1:
        is_token = len(line.split()) == 1
    elif len(cells) != layout.width:  # then a token has lost its tag
        is_token = bool(_HASHTAG.fullmatch(line.strip())) or (in_sentence and line.strip() == "#")
    elif "\t" in line and " " not in line.partition("\t")[0]:  # as GermEval's comments are
        is_token = in_sentence or has_tag or not (has_spans and word == "#" and len(cells) > 2)
    elif not label or (_USUAL_COMMENT.match(line) and (not has_tag or cells[2:3] == ["="])):
        is_token = False
    elif in_sentence or has_tag or label in layout.labels or label.isupper() or label == "#":
        is_token = True
    elif _HASHTAG.fullmatch(word):
        is_token = not has_spans
    else:
        return "either" if _style(label) in styles else "comment"
    return "token" if is_token else "comment"


def _style(label: str) -> str:
    """Say whether a label is the tag of a span, or else what kinds of character it has."""
    kinds = [kind for kind, test in _STYLES.items() if any(map(test, label))]
    return "span" if is_span_tag(label) else " ".join(kinds)

"""Reads corpora in plain text files.

A file is prose under headings, WikiExtractor's output, or a record on each line: JSON, a title and
its text, or one sentence.
"""

import html
import re
from collections.abc import Iterator
from itertools import chain, groupby, islice, pairwise

from qa_data.corpus.cut_words import mender
from qa_data.corpus.sections import Section, sections_of, tidy
from qa_data.errors import InputError, at_line
from qa_data.files.json_lines import fields_of, json_rows, text_of, value_of
from qa_data.files.opening import File
from qa_data.files.text import stream_lines

_UNDERLINE = re.compile(r"([-=~*])\1{2,}")
_MARKED = re.compile(r"#{1,6} +(.+?)[ #]*|=+ *(.+?) *=+")
_BARE = re.compile(r"[A-Z\d](?:.{0,68}[\w)?])?")
_ITEM = re.compile(r"(?:[-*\u2022]|\d+[.)]) ")
_MOST_LINES = 200  # in a paragraph


_ABOVE_HEADER = 20  # lines
_OPEN_CELL = re.compile(r'(?:^|\t)"(?:[^"\t]|"")*+\Z')
_LONGEST_ROW = 200_000  # characters, of one with line breaks
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


WIKI_OPENING = re.compile(r'<doc id="[^"]*"[^>]*? title="(.*)">')
_NOT_AN_ARTICLE = re.compile(r"(Category|Wikipedia|Template|File|Help|MediaWiki|Module|User):")
_LINK_TARGET = re.compile(r"\[\[[^\[\]|]{0,200}\|")
_LEFTOVER = re.compile(r"\[\[|\]\]|formula_\d+|</?[a-z]+(?: [^<>]{0,300})?/?>")


def read_plain_text(file: File) -> Iterator[Section]:
    for (_, title), group in groupby(_paragraphs(file), key=lambda entry: entry[0]):
        yield from sections_of(title, (paragraph for _, paragraph in group))


def _joined(lines: list[str]) -> str:
    """Join a paragraph's lines, mending words that were cut at their ends in print."""
    text = "\n".join(lines)
    return (mender([text])(text) if "-\n" in text else text).replace("\n", " ")


def _paragraphs(file: File) -> Iterator[tuple[tuple[int, str], str]]:
    """Yield each paragraph, after the line number and text of the heading above it.

    A heading is marked, underlined, or a short line on its own with no full stop.
    """
    lines = chain(((n, line.strip()) for n, line in stream_lines(file)), [(0, ""), (0, "")])
    heading, unused, previous = (0, ""), False, ""
    held: list[str] = []
    for (number, line), (_, following) in pairwise(lines):
        ruled = bool(_UNDERLINE.fullmatch(line))
        marked = None if ruled or len(line) > 200 else _MARKED.fullmatch(line)
        alone = not previous and not following and _BARE.fullmatch(line)
        underlined = line and not ruled and not held and _UNDERLINE.fullmatch(following)
        is_heading, previous = marked or alone or underlined, "" if ruled else line
        if held and (is_heading or not previous or _ITEM.match(line) or len(held) > _MOST_LINES):
            yield heading, _joined(held)
            held, unused = [], False
        if is_heading:
            if unused:  # nothing came under it, so it may have been text
                yield heading, heading[1]
            heading, unused = (number, marked[1] or marked[2] if marked else line), not marked
        elif previous:
            held.append(line)
    if unused:
        yield heading, heading[1]


def read_json_lines(file: File) -> Iterator[Section]:
    for number, line in json_rows(file, stream_lines(file)):
        with at_line(file, number):
            value = value_of(line)
            row = {"text": value} if isinstance(value, str) else fields_of(value)
            if isinstance(value, dict) and None in (
                value.get("text", ""),
                value.get("contents", ""),
            ):
                row.setdefault("text", "")  # counted as empty
            if "contents" not in row and "text" not in row:
                raise InputError('the field "contents" is missing; add it.')
            text = text_of(row.get("contents", row.get("text")), "contents")
            title = tidy(text_of(row.get("title", ""), "title"))
            name = text_of(row.get("id", row.get("_id", "")), "id")
        yield from _with_ids(name, title, text)


def _with_ids(name: str, title: str, text: str) -> Iterator[Section]:
    for k, section in enumerate(sections_of(title, text.split("\n"))):
        own_name = f"{name}#{k + 1}" if k else name
        yield Section(section.title, section.text, id=own_name if name else None)


def read_titled_lines(file: File) -> Iterator[Section]:
    """Read a title, a tab and a text from each line.

    Quotes around a cell are plain text, unless they show that a spreadsheet wrote them: the title
    has them too, or the cell holds a doubled quote, a tab or a line break.
    """
    rest = stream_lines(file)
    top = list(islice(rest, _ABOVE_HEADER))
    at, names = next(
        ((k, n) for k, (_, line) in enumerate(top) if (n := _header(file, k, line))), (-1, [])
    )
    lines, quoted = chain(top[at + 1 :], rest), bool(names) and top[at][1].startswith('"')
    if names and names != ["title", "text"]:
        yield from _named_columns(file, names, lines)
        return
    for row in filter(str.strip, _whole_rows(lines)):
        title, text = map(str.strip, row.split("\t", 1)) if "\t" in row else ("", row)
        all_quoted = quoted or (_QUOTED.fullmatch(title) and _QUOTED.fullmatch(text))
        title, text = (_unquoted(c) if all_quoted or _is_escaped(c) else c for c in (title, text))
        yield from sections_of(tidy(title), [text])


def _whole_rows(lines: Iterator[tuple[int, str]]) -> Iterator[str]:
    """Join a text that opens a quote to the lines below it that have no title."""
    row = ""
    for _, line in lines:
        if "\t" in row and "\t" not in line and len(row) < _LONGEST_ROW and _OPEN_CELL.search(row):
            row += "\n" + line
        else:
            yield row
            row = line
    yield row


def _is_escaped(cell: str) -> bool:
    return bool(_QUOTED.fullmatch(cell) and re.search(r'["\t\n]', cell[1:-1]))


def _header(file: File, above: int, line: str) -> list[str]:
    """Return the columns' names, if this line has them. Below a title it needs two usual ones."""
    names = [_unquoted(name) for name in re.split("[\t,;]", line[:500].lower().rstrip())]
    is_usual = "text" in names and ("title" in names or "id" in names)
    if is_usual and "\t" not in line:
        raise InputError(f"{file} has no tab between title and text; save it with tabs.")
    names = [_unquoted(name) for name in line[:500].lower().rstrip().split("\t")]
    return names if "text" in names and (is_usual or (not above and _are_names(names))) else []


def _are_names(cells: list[str]) -> bool:
    return len(cells) > 1 and all(
        len(cell.split()) <= 2 and not cell.endswith(".") for cell in cells
    )


def _named_columns(
    file: File, names: list[str], lines: Iterator[tuple[int, str]]
) -> Iterator[Section]:
    """Read columns by name, as in DPR's passages, which are quoted as CSV is."""
    for number, line in lines:
        while (
            _OPEN_CELL.search(line) and line.count("\t") < len(names) and len(line) < _LONGEST_ROW
        ):
            if (more := next(lines, None)) is None or more[1].count("\t") + line.count("\t") >= len(
                names
            ):
                raise InputError(f"{file}, line {number}: a quote here is not closed; double it.")
            line += "\n" + more[1]
        if not line.strip():
            continue
        cells = [_unquoted(c) if _QUOTED.fullmatch(c.strip()) else c for c in line.split("\t")]
        is_short = len(cells) <= names.index("text") or (
            len(cells) < len(names) and line.count('"') % 2
        )
        if is_short or any(map(str.strip, cells[len(names) :])):
            raise InputError(
                f"{file}, line {number}: this has {len(cells)} cells and the header {len(names)}; "
                "take any tab or line break out of its text."
            )
        row = dict(zip(names, cells, strict=False))
        yield from _with_ids(row.get("id", "").strip(), tidy(row.get("title", "")), row["text"])


def _unquoted(cell: str) -> str:
    return cell.strip().removeprefix('"').removesuffix('"').replace('""', '"')


def read_sentences(file: File) -> Iterator[Section]:
    for _, line in stream_lines(file):
        if line.strip():
            yield from sections_of("", [line])


def read_wiki(file: File) -> Iterator[Section]:
    title: str | None = None
    paragraphs: list[str] = []
    for number, line in stream_lines(file):
        if title is None and (opening := WIKI_OPENING.match(line)):
            title, paragraphs = html.unescape(opening[1]), []
        elif title is None:
            if line.strip():
                raise InputError(f"{file}, line {number}: this is outside any <doc>; remove it.")
        elif line.strip() == "</doc>":
            body = paragraphs[1:] if paragraphs[:1] == [title] else paragraphs
            body = [_LEFTOVER.sub("", _LINK_TARGET.sub("", p)) for p in body]
            yield from sections_of(title, [] if _NOT_AN_ARTICLE.match(title) else body)
            title = None
        elif line.strip():
            paragraphs.append(html.unescape(line.strip()))
    if title is not None:
        raise InputError(f"{file} ends inside the page {title!r}; copy or download it again.")

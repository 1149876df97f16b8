"""Reads quiz bowl tossups, from QANTA's JSON or CSV or qbreader's packets, and Wikipedia pages."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from qa_data.corpus.sections import sentence_spans, tidy
from qa_data.errors import InputError, at_line
from qa_data.files.html_text import without_tags
from qa_data.files.json_lines import json_rows, object_of, text_of
from qa_data.files.opening import (
    File,
    Unpacked,
    files_under,
    is_archive,
    members,
    plain_name,
    read_bytes,
    suffix_of,
)
from qa_data.files.text import filled_lines, limited_lines, read_text
from qa_data.language.annotation import folded
from qa_data.language.english import warn_if_foreign, word_set
from qa_data.questions.layout import key_of
from qa_data.questions.records import SPLITS
from qa_data.questions.tables import read_table

_SPLIT = re.compile(r"(?i)(?<![a-z])(train|dev|test)(?![a-z])")


_NOISE = re.compile(
    r"""\(\*\)|\[\*\]|[(\[]["\u201c][^()\[\]]{0,80}["\u201d][)\]]"""  # power marks, quoted guides
    r"|(?i:[(\[]+(?:pronounced|pronounce|pron\.?|pr\.)[: ][^()\[\]]{0,80}[)\]]+)"
    r"|(?i:\b(?:for (?:10|ten|15|fifteen) points|ftp)\b[,:-]*)"
)
_SYLLABLES = re.compile(r"\s?(?:\[\[?|\()([A-Za-z' ]{1,30}(?:-[A-Za-z' ]{1,30}){1,12})(?:\]\]?|\))")
_BESIDE_ACRONYMS = word_set(
    "anti non pro pre post ex based led like type backed era class linked binding dependent"
    " positive negative free rich specific mediated induced"
)


@dataclass(frozen=True, kw_only=True)
class Tossup:
    """A question whose clues come hardest first. `answer` is a Wikipedia title, with spaces."""

    id: str
    sentences: tuple[str, ...]
    answer: str | None = None
    category: str | None = None
    split: str | None = None


def title_key(title: str) -> str:
    return tidy(folded(title).replace("_", " "))


def spelt_alike(splits: Mapping[str, Sequence[Tossup]]) -> dict[str, list[Tossup]]:
    """Return the splits with each answer spelt as train first spells it."""
    known = {title_key(t.answer or ""): t.answer for t in splits["train"][::-1]}
    return {
        name: [replace(t, answer=known.get(title_key(t.answer or ""), t.answer)) for t in tossups]
        for name, tossups in splits.items()
    }


def read_tossups(file: File, answers: bool = True) -> list[Tossup]:
    tossups = []
    rows, fields, unit = _rows(file)
    for position, (number, row) in enumerate(rows, 1):
        with at_line(file, number, unit):
            tossups.append(_tossup(fields(row), str(position), answers))
    if not tossups:
        raise InputError(f"{file} holds no questions; check that it is the right file.")
    warn_if_foreign(file, (" ".join(tossup.sentences) for tossup in tossups))
    return tossups


def _rows(file: File) -> tuple[Sequence[tuple[int, Any]], Callable[[Any], dict[str, Any]], str]:
    """Return the numbered rows, what gives a row's fields, and what the numbers count."""
    if suffix_of(file) in (".jsonl", ".ndjson") or _has_an_object_a_line(file):
        return list(json_rows(file, filled_lines(file))), object_of, "line"
    if suffix_of(file) == ".json":
        text = read_text(file)
        try:
            whole = json.loads(text, parse_float=str)
            if (tossups := _qbreader_tossups(whole)) is not None:
                return list(enumerate(map(dict, tossups), 1)), _from_qbreader, "question"
            rows = whole["questions"] if isinstance(whole, dict) else whole
            return list(enumerate(map(dict, rows), 1)), dict, "question"
        except (ValueError, KeyError, TypeError, RecursionError):
            raise InputError(
                f'{file} is cut short, or not JSON with a list "questions" or "tossups"; '
                "copy it again."
            ) from None
    if table := read_table(file, lambda cells: "text" in map(key_of, cells)):
        return table.rows, table.named, "line"
    raise InputError(f'{file} has no column "Text"; give QANTA\'s JSON or CSV.')


def _has_an_object_a_line(file: File) -> bool:
    """Tell whether a .json file is JSON Lines, as pandas and Hugging Face write under that name."""
    if suffix_of(file) != ".json":
        return False
    with closing(limited_lines(file)) as lines:
        return [line[:1] for _, line in islice(lines, 2)] == ["{", "{"]


def _tossup(given: dict[str, Any], position: str, answers: bool) -> Tossup:
    if "question_sanitized" in given:
        given = _from_qbreader(given)
    row = {key_of(str(name)): value for name, value in given.items()}

    def field(*names: str) -> str:
        name = next((name for name in names if name in row), "")
        return "" if row.get(name) is None else text_of(row[name], name)

    sentences = _sentences(field("text"), row.get("tokenizations"))
    if not sentences:
        raise InputError('the field "text" is missing or has no words; add the question.')
    fold = field("fold", "split").strip().lower()
    split = next((split for split in SPLITS if split in re.sub("^val.*", "dev", fold)), None)
    if answers and fold and split is None:
        raise InputError(f"the fold {fold!r} is unknown; use train, dev or test.")
    return Tossup(
        id=field("qantaid", "questionid", "id").strip() or position,
        sentences=sentences,
        # In the JSON, "answer" is the raw answer line.
        answer=tidy(field("page", "answer").replace("_", " ")) or None if answers else None,
        category=tidy(field("category")) or None,
        split=split,
    )


def _sentences(text: str, spans: Any) -> tuple[str, ...]:
    """Cut the text into clues. Given spans set only the starts, as they may stop short."""
    if "|||" in text:
        parts = text.split("|||")
    else:
        spans = spans or sentence_spans(text.replace("\xa0", " "))
        try:
            starts = sorted({0, *(int(float(start)) for start, _ in spans)})
        except (TypeError, ValueError, OverflowError):
            raise InputError(
                '"tokenizations" must be pairs of offsets; mend or remove it.'
            ) from None
        parts = [text[a:b] for a, b in pairwise([*starts, len(text)])]
    parts[0] = re.sub(r"^\s*\d{1,2}[.)](?=\s|$)", "", parts[0])
    cleaned = (tidy(without_noise(tidy(part))) for part in parts)
    return tuple(part for part in cleaned if any(map(str.isalnum, part)))


def read_quizbowl_split(path: Path, split: str) -> list[Tossup]:
    """Read a split from a folder, archive or train file. File names come before folds."""
    if path.is_file() and not is_archive(path):
        sibling = path.with_name(_SPLIT.sub(split, path.name))
        named = _SPLIT.search(path.name) and sibling.is_file()
        return (
            read_tossups(sibling)
            if named and split != "train"
            else _by_fold(sibling if named else path, split)
        )
    trains: list[File] = []
    others: list[File] = []
    for entry in (e for e in files_under(path) if not e[0].startswith("wiki")):
        for _, file in members(*entry):
            if suffix_of(file) in (".json", ".jsonl", ".csv"):
                name = found[1].lower() if (found := _SPLIT.search(file.name)) else None
                if name == split != "train":
                    return read_tossups(file)
                if name in ("train", None):
                    (trains if name else others).append(Unpacked(str(file), read_bytes(file)))
    if not trains and len(others) > 1 and all(b'"tossups"' in read_bytes(f) for f in others):
        packets = ((file, _by_fold(file, split)) for file in others)
        return [replace(t, id=f"{file.name}:{t.id}") for file, tossups in packets for t in tossups]
    if len(files := trains or others) != 1:
        raise InputError(f"{path} has {len(files)} files to train on; name the one to use.")
    return _by_fold(files[0], split)


def _by_fold(file: File, split: str) -> list[Tossup]:
    return [tossup for tossup in read_tossups(file) if (tossup.split or "train") == split]


def read_pages(path: Path) -> dict[str, str]:
    """Read the text files of a folder or archive, keyed by the `title_key` of their names."""
    return {
        title_key(plain_name(file).stem): "\n".join(line for _, line in filled_lines(file))
        for entry in files_under(path)
        for _, file in members(*entry)
        if suffix_of(file) == ".txt"
    }


def _qbreader_tossups(packet: Any) -> Any:
    """Return the tossups of a qbreader packet or search result, or None if it is neither."""
    tossups = packet.get("tossups") if isinstance(packet, dict) else None
    return tossups.get("questionArray") if isinstance(tossups, dict) else tossups


def _from_qbreader(tossup: dict[str, Any]) -> dict[str, Any]:
    """Give a tossup QANTA's fields. Its answer loses markup, directions and author."""

    def field(name: str) -> str:
        return without_tags(
            text_of(tossup.get(f"{name}_sanitized") or tossup.get(name) or "", name)
        )

    line = re.sub(
        r"(?i)^\s*answer:|\((?:[^()]|\([^()]*\))*\)|<[^<>]*>",
        " ",
        field("answer").partition("[")[0],
    )
    fields = {"text": field("question"), "answer": line.replace("{", "").replace("}", "")}
    return fields | {"category": tossup.get("category"), "id": tossup.get("_id")}


def without_noise(clue: str) -> str:
    """Remove what is meant for the moderator: power marks, points and pronunciation guides."""
    return _SYLLABLES.sub(lambda m: "" if _is_guide(m[1]) else m[0], _NOISE.sub(" ", clue))


def _is_guide(text: str) -> bool:
    """Tell whether this is syllables with a stress, as "GUR-tuh" is and "anti-HIV" is not."""
    parts = text.replace("'", "").replace("-", " ").split()
    stressed = [part for part in parts if part.isupper() and len(part) > 1]
    others = [part for part in parts if part not in stressed]
    spoken = all(re.search("[AEIOUY]", part) for part in stressed)
    plain = all(part.islower() and part not in _BESIDE_ACRONYMS for part in others)
    return bool(stressed and others) and spoken and plain

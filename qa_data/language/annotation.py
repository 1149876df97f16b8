"""Splits text into sentences, and annotates their tokens by rules or with spaCy's parser."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from qa_data.errors import InputError
from qa_data.language.english import BASE_FORMS
from qa_data.language.sentence_ends import sentences_in
from qa_data.language.stemming import stem
from qa_data.runtime import Cache, digest, require

_LETTER = r"[\w\u0300-\u036f]"  # with combining accents
# Words and marks, with clitics apart as in the Penn Treebank.
_WORD = rf"\d+(?:[.,:]\d+)+|{_LETTER}+|\S"
_TOKEN = rf"(?i)\w+?(?=n't\b)|n't\b|(?<={_LETTER})'(?:s|re|ve|ll|d|m)\b|{_WORD}"
_ANY_TOKEN, _UNCUT_TOKEN = re.compile(_TOKEN), re.compile(_WORD)  # the second is quicker
# Text without full stops is cut every 120 words, and text without spaces every 1,000 characters.
# That bounds the work that a sentence can cause.
LONGEST_SENTENCE = re.compile(r"\S{1,1000}(?:\s{1,1000}\S{1,1000}){0,119}")
# One character for one, so that offsets still point into the user's text.
_PLAIN = list(zip("\u2018\u2019\u201c\u201d\u2013\u2014\u00a0\n\r\t", "''\"\"--    ", strict=True))
_METHOD = 1  # keys the cache: raise it when a word comes to have another lemma or stem

DEFAULT_PARSER = "en_core_web_sm"


class Token(NamedTuple):
    """A word or mark, by its offsets in the sentence. The last four fields need a parser."""

    start: int
    end: int
    lemma: str
    stem: str
    pos: str = ""
    relation: str = ""
    head: int = -1
    entity: str = ""


def plain(text: str) -> str:
    """Return the text with straight quotes and plain spaces, at the same length."""
    for mark, replacement in _PLAIN:  # many times as fast as `translate`
        text = text.replace(mark, replacement)
    return text


def folded(word: str) -> str:
    """Return the word in lower case, with its accents in composed form."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFC", word.lower())


def split_sentences(text: str) -> list[tuple[int, int]]:
    """Return the sentences' spans. A blank line ends one, whatever the punctuation."""
    spans: list[tuple[int, int]] = []
    for paragraph in re.finditer(r"\S(?:[^\n]|\n(?![ \t\r]*\n))*", text):
        at = paragraph.start()
        for start, end in sentences_in(plain(paragraph[0])):
            sentence = text[at + start : at + end]
            # Punkt ends a sentence inside: "Stop!" she said.
            if spans and start and sentence[0].islower() and plain(text[spans[-1][1] - 1]) == '"':
                spans[-1] = (spans[-1][0], at + end)
            else:
                spans.append((at + start, at + end))
    return [
        piece.span()
        for start, end in spans
        for piece in LONGEST_SENTENCE.finditer(text, start, end)
    ]


class Annotator:
    """Gives tokens their lemmas and stems by rules. Subclasses add a parser."""

    def versions(self) -> dict[str, str]:
        """Name the NLTK whose stems and sentences we give, whichever one is installed."""
        return {"nltk": "3.10.4"}

    def annotate(self, sentences: Sequence[str]) -> list[list[Token]]:
        """Return each sentence's tokens. A subclass's are computed once, and kept in the cache."""
        texts = [plain(sentence) for sentence in sentences]
        if type(self) is Annotator:  # the rules are quicker than the cache
            return list(self.tokenize(texts))
        stored = Cache("annotations", self.versions(), digest(_TOKEN, BASE_FORMS, _METHOD)).get(
            texts,
            lambda missing: (json.dumps(tokens).encode() for tokens in self.tokenize(missing)),
            "Annotating",
        )
        return [[Token(*fields) for fields in json.loads(value)] for value in stored]

    def tokenize(self, sentences: list[str]) -> Iterator[list[Token]]:
        """Yield the tokens of each sentence, without the cache. Subclasses replace this."""
        for sentence in sentences:
            found = (_ANY_TOKEN if "'" in sentence else _UNCUT_TOKEN).finditer(sentence)
            yield [Token._make(match.span() + _unplaced(match[0])) for match in found]


@lru_cache(maxsize=1 << 16)
def _unplaced(word: str) -> tuple[object, ...]:
    """Return the fields of a word's token that follow its offsets."""
    lemma = BASE_FORMS.get(form := folded(word), form)
    return Token(0, 0, lemma, stem(lemma))[2:]


def find_parser(name: str = DEFAULT_PARSER) -> Path:
    """Find the folder of a spaCy pipeline by its name or path, without importing spaCy."""
    require("nlp", "spacy")
    spec = find_spec(name) if name.isidentifier() else None
    folder = Path(spec.origin).parent if spec and spec.origin else Path(name)
    for config in [folder / "config.cfg", *sorted(folder.glob("*/config.cfg"))]:
        if config.is_file() and config.with_name("meta.json").is_file():
            return config.parent
    cure = f"run python -m spacy download {name}" if name.isidentifier() else "check the path"
    raise InputError(f"The spaCy model {name} is not installed; {cure}.")


class SpacyParser(Annotator):
    """Adds parts of speech, dependency trees and entities from a spaCy pipeline."""

    def __init__(self, name: str = DEFAULT_PARSER, entities: bool = True) -> None:
        self._folder, self._skipped = find_parser(name), [] if entities else ["ner"]

    def versions(self) -> dict[str, str]:
        meta = json.loads((self._folder / "meta.json").read_text("utf-8"))
        model = f"{meta['lang']}_{meta['name']} {meta['version']}" + "".join(
            f" without {part}" for part in self._skipped
        )
        return super().versions() | {"spacy": version("spacy"), "parser": model}

    def tokenize(self, sentences: list[str]) -> Iterator[list[Token]]:
        pipeline = _load(self._folder)
        if len(longest := max(sentences, key=len, default="")) > pipeline.max_length:
            raise InputError(
                f"The sentence that begins {longest[:40]!r} has {len(longest):,} characters, and "
                f"the parser's limit is {pipeline.max_length:,}; split it."
            )
        for parsed in pipeline.pipe(sentences, batch_size=256, disable=self._skipped):
            yield [
                Token(
                    t.idx,
                    t.idx + len(t),
                    folded(t.lemma_),
                    stem(folded(t.lemma_)),
                    t.pos_,
                    t.dep_,
                    t.head.i,
                    t.ent_type_,
                )
                for t in parsed
            ]


@cache
def _load(folder: Path) -> Any:
    import spacy

    return spacy.load(folder)

"""Synonyms, hypernyms and antonyms from WordNet 3.0: NLTK's copy, or the Princeton files."""

import io
import os
import sys
import warnings
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from qa_data.errors import InputError

_PARTS = {"NOUN": "n", "PROPN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}
_SENSES = 3  # rarer senses link words that have little to do with each other


class Senses(NamedTuple):
    """The names of a word's synsets, and of those related to them."""

    synsets: frozenset[str]  # with derived forms and similar adjectives
    parents: frozenset[str]  # hypernyms, up to three steps away
    ancestors: frozenset[str]
    opposites: frozenset[str]


def find_wordnet() -> Path:
    """Look where NLTK does, and where Debian installs it, without importing NLTK."""
    roots = [Path(root) for root in os.environ.get("NLTK_DATA", "").split(os.pathsep) if root]
    bases = [Path.home(), Path(os.environ.get("APPDATA", sys.prefix))]
    bases += [Path(sys.prefix, part) for part in ("", "share", "lib")]
    bases += [Path("/usr", part) for part in ("share", "local/share", "lib", "local/lib")]
    roots += [base / "nltk_data" for base in bases]
    folders = [root / "corpora" / "wordnet" for root in roots] + [Path("/usr/share/wordnet")]
    for folder in folders:
        if (folder / "data.noun").is_file():
            return folder
        if folder.with_suffix(".zip").is_file():
            return folder.with_suffix(".zip")
    raise InputError(
        "WordNet is not installed; run python -m nltk.downloader wordnet, "
        "or install Debian's wordnet-base."
    )


class WordNet:
    def __init__(self) -> None:
        self._path = find_wordnet()
        self._known: dict[tuple[str, str], Senses] = {}

    def versions(self) -> dict[str, str]:
        return {"wordnet": "3.0", "nltk": version("nltk")}

    @cached_property
    def _reader(self) -> Any:
        return _open(self._path)

    def senses(self, lemma: str, pos: str) -> Senses:
        """Look up a lemma. `pos` is a UD tag, and one that WordNet lacks has no senses."""
        if (lemma, pos) not in self._known:
            found = self._reader.synsets(lemma, _PARTS[pos])[:_SENSES] if pos in _PARTS else []
            self._known[lemma, pos] = _senses(lemma, found)
        return self._known[lemma, pos]


def _senses(lemma: str, synsets: list[Any]) -> Senses:
    forms = [form for synset in synsets for form in synset.lemmas() if form.name() == lemma]
    derived = [other.synset() for form in forms for other in form.derivationally_related_forms()]
    similar = [other for synset in synsets if synset.pos() == "s" for other in synset.similar_tos()]
    levels = [set(synsets)]
    while levels[-1] and len(levels) < 20:
        levels.append({parent for synset in levels[-1] for parent in synset.hypernyms()})
    groups = (
        [*synsets, *derived, *similar],
        set().union(*levels[1:4]),
        set().union(*levels[1:]),
        [other.synset() for form in forms for other in form.antonyms()],
    )
    return Senses(*(frozenset(synset.name() for synset in group) for group in groups))


@cache
def _open(path: Path) -> Any:
    import nltk
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    class EnglishOnlyReader(WordNetCorpusReader):  # type: ignore[misc]
        def open(self, file: str) -> Any:
            if file == "lexnames":  # Debian leaves it out, and no feature reads these names
                return io.StringIO("".join(f"{k:02d} file{k} 0\n" for k in range(45)))
            return super().open(file)

        def map_wn(self, version: str = "wordnet") -> None:
            """Do nothing. Only other languages need the mapping, which loads a second WordNet."""

    nltk.data.path.append(str(path.parent))  # NLTK reads only below its data path
    zipped = path.suffix == ".zip"
    root = nltk.data.ZipFilePathPointer(str(path), "wordnet/") if zipped else str(path)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The multilingual functions")
        return EnglishOnlyReader(root, None)

"""A text cut into sentences of words, by the rules and by a `Chain` where training doubts them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np

from latent_svm.estimator import LatentSSVM
from latent_svm.io.estimators import pack_estimator, unpack_estimator
from latent_svm.io.model_folders import SavedModel, State, need
from latent_svm.io.tagged.conllu import Token
from latent_svm.models.chain.model import Chain
from latent_svm.segmenter.gaps import Gaps, find_doubts, in_doubt
from latent_svm.segmenter.lexicon import Lexicon, learn_lexicon
from latent_svm.segmenter.multiwords import Multiwords
from latent_svm.segmenter.spacing import written_tokens
from latent_svm.text.cutting import JOIN, SENTENCE, STOP, WORD, Atoms, atoms_of, passages

_C = 0.1
_ORDINARY = 60  # atoms, that a sentence may well have
_BATCH = 200  # runs of gaps whose features are held at once


@dataclass(frozen=True)
class TextSentence:
    """A sentence of a text. `offsets` has each word's start and end, in characters of that text.

    The words of a token that does not spell them, as "de" and "el" of "del", share its offsets.
    """

    words: list[str]
    offsets: list[tuple[int, int]]


@dataclass(frozen=True)
class Segmenter:
    """It cuts texts into sentences and words. One that has learned nothing follows the rules."""

    doubts: dict[str, str] = field(default_factory=dict)
    svm: LatentSSVM | None = None
    lexicon: Lexicon = field(default_factory=Lexicon)
    multiwords: Multiwords = field(default_factory=lambda: Multiwords({}, {}))
    # If training had few stops, only what is longer than its sentences, in atoms, is cut further.
    longest_uncut: int = 0

    @classmethod
    def learned(cls, sentences: Iterable[Sequence[str]]) -> Self:
        """Learn from each sentence's words. Lists from a CoNLL-U file bring its spacing along."""
        written = written_tokens([words for words in sentences if len(words)])
        atoms, true_cuts, tokens = _as_text(written)
        lexicon, known = learn_lexicon(atoms, true_cuts)
        gaps = Gaps(atoms, known)
        names = list(gaps.names())
        doubts, svm = find_doubts(names, gaps.cuts, true_cuts), None
        if doubts:
            runs = gaps.runs(in_doubt(names, doubts))
            X = [[gaps.features(k) for k in run] for run in runs]
            y = [[true_cuts[k] for k in run] for run in runs]
            for cut in (JOIN, WORD, SENTENCE):  # so that each is a label, with the rules behind it
                X.append([[f"rule:{cut}"]])
                y.append([cut])
            chain = Chain(scheme="none", fit_intercept=False)
            svm = LatentSSVM(chain, _C, tol=0.1, n_jobs=1, random_state=0).fit(X, y)
        stopped = sum(any(STOP.fullmatch(t.form) for t in sentence[-2:]) for sentence in written)
        longest = max((end - start for start, end in _sentence_spans(true_cuts)), default=0)
        longest_uncut = max(longest, _ORDINARY) if 4 * stopped < len(written) else 0
        return cls(doubts, svm, lexicon, Multiwords.learned(tokens), longest_uncut)

    def split(self, text: str, most_words: int | None = None) -> list[TextSentence]:
        """Cut a text. A sentence of more than `most_words` words is cut into equal parts."""
        sentences = []
        for passage in passages(text):
            atoms = atoms_of(text, *passage)
            cuts = self._cuts(atoms)
            for start, end in _sentence_spans(cuts):
                firsts = [k for k in range(start, end) if cuts[k] != JOIN]
                words = [w for span in pairwise([*firsts, end]) for w in self._words(atoms, *span)]
                parts = -(-len(words) // (most_words or len(words)))
                for k in range(parts):
                    part = words[k * len(words) // parts : (k + 1) * len(words) // parts]
                    sentences.append(TextSentence([w for w, _ in part], [at for _, at in part]))
        return sentences

    def _cuts(self, atoms: Atoms) -> list[str]:
        if self.svm is None:
            return atoms.cuts
        gaps, cuts = Gaps(atoms, self.lexicon.find(atoms)), list(atoms.cuts)
        gaps.lower_abbreviations(self.doubts)
        allowed = in_doubt(gaps.names(), self.doubts)
        runs = gaps.runs(allowed)
        for first in range(0, len(runs), _BATCH):
            batch = runs[first : first + _BATCH]
            found = self.svm.predict([[gaps.features(k) for k in run] for run in batch])
            for run, labels in zip(batch, found, strict=True):
                for k, cut in zip(run, labels, strict=True):
                    cuts[k] = cut if cut in allowed[k] else cuts[k]
        for start, end in _sentence_spans(atoms.cuts):
            if end - start <= self.longest_uncut:
                inside = slice(start + 1, end)
                cuts[inside] = [JOIN if cut == JOIN else WORD for cut in cuts[inside]]
        return cuts

    def _words(self, atoms: Atoms, first: int, last: int) -> list[tuple[str, tuple[int, int]]]:
        """Give the words of the token that these atoms make, each with its offsets."""
        token = atoms.texts[first]
        token += "".join(" " * atoms.spaced[k] + atoms.texts[k] for k in range(first + 1, last))
        start, end = atoms.starts[first], atoms.starts[last - 1] + len(atoms.texts[last - 1])
        words = self.multiwords.words_of(token)
        if len(words) > 1 and "".join(words) == token and len(token) == end - start:
            edges = accumulate(map(len, words), initial=start)
            return list(zip(words, pairwise(edges), strict=True))
        return [(word, (start, end)) for word in words]


def _sentence_spans(cuts: Sequence[str]) -> Iterator[tuple[int, int]]:
    return pairwise([*(k for k, cut in enumerate(cuts) if cut == SENTENCE), len(cuts)])


def _as_text(sentences: Sequence[Sequence[Token]]) -> tuple[Atoms, list[str], list[Token]]:
    """Join the sentences, and give the atoms, their true cuts, and the tokens that those make.

    Tokens that share an atom, as "can" and "not" may, become one token of several words.
    """
    text = "".join(token.form + " " * token.spaced for tokens in sentences for token in tokens)
    atoms = atoms_of(text, 0, len(text))
    cuts, at = dict.fromkeys(atoms.starts, JOIN), 0
    merged: list[Token] = []
    for tokens in sentences:
        for k, token in enumerate(tokens):
            if at in cuts:
                cuts[at] = WORD if k else SENTENCE
            if at in cuts or not k or merged[-1].spaced or not token.form.strip():
                merged.append(token)
            else:
                last = merged.pop()
                merged.append(Token(last.form + token.form, last.words + token.words, token.spaced))
            at += len(token.form) + token.spaced
    return atoms, list(cuts.values()), merged


def checked_texts(texts: Any) -> list[str]:
    """Give the texts as a list, or raise ValueError if they are not several strings."""
    if isinstance(texts, str | bytes) or hasattr(texts, "columns") or not np.iterable(texts):
        raise ValueError("texts must be a list of strings; put a single text in a list of its own.")
    listed = list(texts)
    for i, text in enumerate(listed):
        if not isinstance(text, str):
            raise ValueError(f"texts[{i}] is a {type(text).__name__}, where a string is expected.")
    return listed


def pack_segmenter(segmenter: Segmenter) -> State:
    """Give the entry `segmenter` for `model.json`, and any arrays, which are of that part."""
    svm = segmenter.svm
    estimator, arrays = (None, {}) if svm is None else pack_estimator(svm, "segmenter.")
    entry = {
        "doubts": segmenter.doubts,
        "estimator": estimator,
        "lexicon": "\n".join(sorted(segmenter.lexicon.words)),
        "multiwords": asdict(segmenter.multiwords),
        "longest_uncut": segmenter.longest_uncut,
    }
    return {"segmenter": entry}, arrays


def unpack_segmenter(saved: SavedModel) -> Segmenter:
    """Undo `pack_segmenter`. A model that was stored without a segmenter follows the rules."""
    entry, svm = saved.entries.get("segmenter"), None
    has_chain = entry is not None and entry["estimator"] is not None
    need(has_chain == ("segmenter" in saved.prefixes), "its segmenter does not match its arrays")
    if entry is None:
        return Segmenter()
    if has_chain:
        arrays = {name: a for name, a in saved.arrays.items() if name.startswith("segmenter.")}
        svm = unpack_estimator(LatentSSVM, entry["estimator"], arrays, saved.path, "segmenter.")
    lexicon, multiwords = Lexicon(entry["lexicon"].splitlines()), Multiwords(**entry["multiwords"])
    return Segmenter(dict(entry["doubts"]), svm, lexicon, multiwords, int(entry["longest_uncut"]))

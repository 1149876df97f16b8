"""Stems and the ends of sentences, against NLTK."""

import random
import re
from pathlib import Path

from nltk.stem.snowball import EnglishStemmer
from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

from qa_data.language import accented_stem, annotation, plain, stem, unaccented
from qa_data.language.sentence_ends import ABBREVIATIONS, sentences_in

DOCS = Path(__file__).parents[2] / "docs"
PIECES = (
    "a e i o u y b c l n r s t w x ll tt ' 's \u2019 \u00e9 7 gener commun at bl iz ed eed ing ly "
    "ies sses us ization ational fulness ousness iveness tional biliti less ent ation alism aliti "
    "ous iviti ful enci anci abli izer ator alli ogi alize icate iciti ative ical ness ement ance "
    "ible ism ate ive ion al er ic"
)


def english_and_made_up_words(count):
    """The manual's words, and some that pile up suffixes as no real word does."""
    text = " ".join(path.read_text("utf-8") for path in DOCS.rglob("*.md"))
    rng, pieces = random.Random(0), PIECES.split()
    made_up = {"".join(rng.choices(pieces, k=rng.randint(1, 5))) for _ in range(count)}
    return sorted(made_up | set(re.findall(r"\w+", text)))


def test_stems_are_nltks():
    oracle, words = EnglishStemmer(), english_and_made_up_words(30_000)
    assert [word for word in words if accented_stem(word) != oracle.stem(word)] == []
    assert [word for word in words if stem(word) != oracle.stem(unaccented(word))] == []


def test_a_paragraph_is_cut_as_punkt_cuts_it():
    parameters, rng = PunktParameters(), random.Random(0)
    parameters.abbrev_types = set(ABBREVIATIONS)
    oracle = PunktSentenceTokenizer(parameters)
    pieces = ["Why", "so", "Dr", "U.S", "J", "3", *"      ....?!\"')(_,;:-[*#\u2003"]
    texts = ["".join(rng.choices(pieces, k=rng.randint(1, 14))).lstrip() for _ in range(20_000)]
    texts += plain((DOCS / "reference/answerer.md").read_text("utf-8")).split("  ")
    assert [text for text in texts if sentences_in(text) != list(oracle.span_tokenize(text))] == []


def test_a_raised_digit_is_no_initial():
    assert sentences_in("It is (x + 1)\u00b2. Then add.") == [(0, 15), (16, 25)]


def test_another_nltk_does_not_outdate_a_model_that_never_runs_it(monkeypatch):
    before = annotation.Annotator().versions()
    monkeypatch.setattr(annotation, "version", lambda name: "99")
    assert annotation.Annotator().versions() == before

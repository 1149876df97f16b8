"""How good the reader tier's evidence is on the textbooks, apart from the answers."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import hmean

import qa_lab
from alignment.evidence import SnippetSource, gather, item_of, prompt_of
from alignment.evidence.question_words import query_for_all, sentence_stems, stem_shares, words_of
from alignment.evidence.reading import with_titles
from qa_data.corpus import read_corpus
from qa_data.language import folded, stem
from qa_data.pretrained import DEFAULT_VECTORS, Reader, Reranker, SentenceVectors
from qa_lab.multiple_choice.combined_options import combined_options
from tests.benchmarks.flawed_questions import is_ordinary
from tests.benchmarks.test_lexical import annotated_sentences
from tests.benchmarks.textbooks import books, drawn, paired, percent


def ordinary(book):
    return [q for q in book.questions if not combined_options(q.options)]


def found_by(source, questions):
    return gather([item_of(question, source) for question in questions], source)


def by_bm25(book, questions, groups):
    """The best sentences for the words of the question and of all its options."""
    words = [
        words_of(q.question, [h for h, _ in group])
        for q, group in zip(questions, groups, strict=True)
    ]
    hits = book.index.search([query_for_all(*own, 0.6) for own in words], 20, "sentences")
    return [[hit.text for hit in own] for own in hits]


def answer_sentences(book, questions, groups, source):
    """Labelled by a rule that knows the key: the sentences with most of the question and of it."""
    sections = (section.text for _, section in read_corpus([book.folder], "auto", []))
    sentences = {
        text[a:b]: stems for text in sections for (a, b), stems in sentence_stems(text).items()
    }
    texts, places = list(sentences), {}
    for k, stems in enumerate(sentences.values()):
        for name in stems:
            places.setdefault(name, []).append(k)
    words = [
        words_of(q.question, [h for h, _ in group])
        for q, group in zip(questions, groups, strict=True)
    ]
    for question, group, shares in zip(questions, groups, stem_shares(words, source), strict=True):
        held = np.zeros((len(texts), len(shares.stems)))
        for name, column in shares.stems.items():
            held[places.get(name, []), column] = 1
        asked, key = held @ shares.question, held @ shares.options[question.answer]
        best = (asked * key >= 0.9 * (asked * key).max()) & (asked >= 0.3) & (key >= 0.5)
        yield [] if group[0][0].negated else [texts[k] for k in np.flatnonzero(best)]


def fused(*rankings):
    """Reciprocal rank fusion."""
    return sorted(
        rankings[0], key=lambda text: -sum(1 / (10 + own.index(text)) for own in rankings)
    )


def test_recall_of_the_answers_sentence(data):
    """In the first 50 and 125 words. The rule goes by words, so it flatters the rankers that do."""
    vectors, recalled = SentenceVectors(DEFAULT_VECTORS), {}
    for book in books(data):
        questions, source = ordinary(book), SnippetSource(book.index, 12, Reranker())
        groups, plain = (
            found_by(source, questions),
            found_by(replace(source, reranker=None), questions),
        )
        labels = answer_sentences(book, questions, groups, source)
        for question, group, unranked, bm25, right in zip(
            questions, groups, plain, by_bm25(book, questions, groups), labels, strict=True
        ):
            if not right:
                continue
            ours, by_words = ([d.text for d in own[0][1]] for own in (group, unranked))
            rows = vectors.embed([" ".join([question.question, *question.options]), *ours])
            by_vectors = [ours[k] for k in np.argsort(-rows[1:] @ rows[0])]
            rankings = {
                "BM25": bm25,
                "nearby words": by_words,
                "nearby words and vectors": fused(by_words, by_vectors),
                "nearby words and reranker (ours)": ours,
                "all three": fused(ours, by_vectors),
            }
            for name, texts in rankings.items():
                words = " ".join(texts).split()
                starts = (" ".join(words[:room]) for room in (50, 125))
                recalled.setdefault(name, []).append(
                    [any(s in text for s in right) for text in starts]
                )
    print(f"\n{len(recalled['BM25'])} questions")
    for name, own in recalled.items():
        print(f"{name}: {', '.join(map(percent, np.transpose(own)))}")
    assert np.mean(recalled["nearby words and reranker (ours)"]) > 0.7


def shipped(book):
    return qa_lab.load("default", book.index.folder, features="reader")


def read_alone(reader, questions, groups, texts):
    """The reader's log probabilities, from nothing but each question's text."""
    cases = zip(questions, groups, texts, strict=True)
    return reader.read([prompt_of((None, q.question, q.options), g, text) for q, g, text in cases])


def test_the_reader_from_our_evidence_and_from_bm25s(data):
    """BM25's sentences are cut to as many words as ours have."""
    reader, right = Reader(), {"ours": [], "BM25": []}
    for book in books(data):
        questions = [q for q in drawn(book, 100) if not combined_options(q.options)]
        model = shipped(book)
        groups = found_by(model.answerer.source, questions)
        ours = [" ".join(e.text for e in p.evidence).split() for p in model.predict(questions)]
        theirs = [
            " ".join(texts).split()[: len(own)]
            for texts, own in zip(by_bm25(book, questions, groups), ours, strict=True)
        ]
        for name, evidence in (("ours", ours), ("BM25", theirs)):
            read = read_alone(reader, questions, groups, map(" ".join, evidence))
            right[name] += [
                (chances.argmin() if group[0][0].negated else chances.argmax()) == q.answer
                for q, group, chances in zip(questions, groups, read, strict=True)
            ]
        lead = paired(*(own[-len(questions) :] for own in right.values()))
        print(f"\n{book.folder.parent.name}: {lead}, in {np.mean(list(map(len, ours))):.0f} words")
    print(f"{len(right['ours'])} questions; ours leads by {paired(*right.values())}")
    print({name: percent(own) for name, own in right.items()})
    assert np.mean(right["ours"]) > max(0.65, np.mean(right["BM25"]))


def without_words(documents, count, rng):
    """Take `count` words out of the documents: whole ones at random, and the end of the last."""
    left = list(documents)
    for k in rng.permutation(len(left)):
        words = left[k].text.split()
        text = " ".join(words[: max(0, len(words) - count)])
        left[k] = left[k]._replace(text=text, sentences=((0, len(text)),))
        count = max(0, count - len(words))
    return left


def test_the_fall_without_the_evidence(data):
    """The reader gets all that it read, less the evidence or less as much of the rest."""
    rng, falls = np.random.default_rng(0), []
    for book in books(data):
        model, questions = shipped(book), list(filter(is_ordinary, drawn(book, 60)))
        answerer, said = model.answerer.reading, model.predict(questions)
        groups, texts = [found.evidence for found in answerer.answer(questions)], []
        for group, prediction in zip(groups, said, strict=True):
            read = [d for d in group[0][1] if d.reading.number >= 0]
            shown = {e.text for e in prediction.evidence}
            rest = [d for d in read if d.text not in shown]
            cut = iter(without_words(rest, sum(len(text.split()) for text in shown), rng))
            control = [d if d.text in shown else next(cut) for d in read]
            texts.append([with_titles([d for d in v if d.text]) for v in (read, rest, control)])
        whole, *others = (
            np.exp([row[p.choice] for row, p in zip(rows, said, strict=True)])
            for rows in (
                read_alone(answerer.language.reader, questions, groups, version)
                for version in zip(*texts, strict=True)
            )
        )
        falls.append(whole - np.array(others))
        print(f"\n{book.folder.parent.name}: {(100 * falls[-1].mean(axis=1)).round(1)}")
    ours, other = np.hstack(falls)
    print(f"{len(ours)} questions; {paired(ours, 0)} points, against {paired(other, 0)}")
    assert ours.mean() >= 3 * max(other.mean(), 0.01)


def normal(text):
    return " ".join(["", *map(stem, re.findall(r"[^\W_]+", folded(text))), ""])


def test_the_first_piece_names_the_term(data):
    """Of the right answers that have at most three words, and stand in the book."""
    named = []
    for book in books(data):
        text = normal(" ".join(s.text for _, s in read_corpus([book.folder], "auto", [])))
        questions, own = list(filter(is_ordinary, book.questions)), []
        for question, p in zip(questions, shipped(book).predict(questions), strict=True):
            term = normal(re.sub(r"(?i)^(?:the|an?) ", "", p.answer))
            if p.choice == question.answer and len(term.split()) <= 3 and term in text:
                own.append(term in normal(p.evidence[0].text))
        print(f"\n{book.folder.parent.name}: {percent(own)} of {len(own)}")
        named += own
    print(f"both: {percent(named)}")
    assert np.mean(named) >= 0.85


@pytest.mark.filterwarnings("ignore:MultiRC's questions")
def test_the_readers_evidence_against_multircs(data):
    """F1 is the harmonic mean of the mean precision and the mean recall."""
    path = data / "multirc/dev.json"
    questions, used, shares = qa_lab.read_questions(path), annotated_sentences(path), []
    said = qa_lab.load("default", features="reader").predict(questions)
    for question, prediction in zip(questions, said, strict=True):
        ends, theirs = used[question.id]
        middles = [(e.start + e.end) // 2 for e in prediction.evidence]
        ours = set(np.searchsorted(ends, middles).tolist())
        shares.append([len(ours & theirs) / max(len(some), 1) for some in (ours, theirs)])
    draws = np.random.default_rng(0).choice(shares, (1000, len(shares)))
    f1, (low, high) = hmean(np.mean(shares, 0)), np.percentile(hmean(draws.mean(1), 1), [2.5, 97.5])
    print(f"\n{len(shares)} questions; F1 {100 * f1:.1f} ({100 * low:.1f} to {100 * high:.1f})")
    assert f1 >= 0.69

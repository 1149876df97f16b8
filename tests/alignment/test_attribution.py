"""Which of the text that a model read is shown as an option's evidence."""

import numpy as np

from alignment import rewrite
from alignment.evidence import Document, Piece, evidence_of, gather, passage_evidence
from alignment.evidence.gathering import ReaderScores, Relevance
from alignment.evidence.reading import read

HYPOTHESIS = rewrite("What floats?", "pumice")


def piece(text, option, reranked=0.0, snippet=0, chance=-1.0):
    relevance = Relevance(0.5, option, reranked, 0.0, False)
    reading = ReaderScores(chance, -1.0, snippet)
    return Document(text, ((0, len(text)),), 1.0, relevance=relevance, reading=reading)


def shown(documents, chosen):
    aligned = [Piece(0, 0, len(documents[0].text))]
    return [
        documents[p.document].text for p in evidence_of((HYPOTHESIS, documents), aligned, chosen)
    ]


def test_the_piece_that_names_the_option_is_shown_and_no_filler_or_unread_one():
    documents = [piece("filler", 0, 2), piece("unread", 1, 9, snippet=-1), piece("names it", 1)]
    assert shown(documents, chosen=True) == shown(documents, chosen=False) == ["names it"]


def test_only_the_chosen_option_gets_a_piece_that_does_not_speak_of_it():
    documents = [piece("filler", 0), piece("unread", 1, snippet=-1)]
    assert (shown(documents, chosen=True), shown(documents, chosen=False)) == (["filler"], [])


def test_an_answer_that_no_piece_names_is_shown_the_top_piece_first():
    documents = [piece("top", 0, chance=-9), piece("likelier", 0, snippet=1, chance=-0.1)]
    assert shown(documents, chosen=True) == ["top", "likelier"]


def test_the_snippet_that_made_the_option_likelier_comes_first():
    documents = [piece("first", 1, chance=-2), piece("second", 1, snippet=1, chance=-0.1)]
    assert shown(documents, chosen=True) == ["second", "first"]


def test_a_sentence_that_the_reader_had_no_room_for_is_not_shown():
    class SureReader:
        def read(self, prompts):
            seen.extend(prompt.evidence for prompt in prompts)
            return [np.log([0.9, 0.1])] * len(prompts)

    seen, filler = [], " ".join(f"Raft {k} floats." for k in range(200))
    items = [(f"Pumice floats. {filler} Zed slept.", "What floats?", ("pumice", "granite"))]
    [[option, other]] = read(items, gather(items, None), SureReader())
    first, *_, last = (Piece(0, *span) for span in option[1][0].sentences)
    assert "Pumice floats." in seen[0] and "Zed" not in seen[0]
    assert evidence_of(option, [first, last], True) == evidence_of(option, [last], True) == [first]
    assert evidence_of(other, [first], False) == []


def of_passage(sentences, question, option, aligned, most=3):
    """Return the numbers of the sentences that are shown, given those of the aligned ones."""
    [[(hypothesis, [whole]), _]] = gather([(" ".join(sentences), question, (option, "no"))], None)
    pieces = [Piece(0, *span) for span in whole.sentences]
    found = passage_evidence(hypothesis, whole, [pieces[k] for k in aligned], most)
    return list(map(pieces.index, found))


def test_the_sentence_that_the_question_speaks_of_joins_the_options_and_filler_goes():
    story = ["Ann's van hit a wall.", "Rain fell.", "The brakes had failed.", "Bob's dog slept."]
    asked = (story, "Why did Ann's van hit a wall?", "The brakes failed")
    assert of_passage(*asked, aligned=[1, 2]) == [0, 2]
    assert of_passage(*asked, aligned=[0, 2], most=1) == [2]
    assert of_passage(*asked, aligned=[]) == []


def test_a_bridge_does_not_give_way_to_a_nearer_sentence_with_the_same_words():
    story = ["Bob lost the key.", "Ann took the key.", "Bob went to the shed.", "Rain fell."]
    story += ["Ann went to the shed."]
    assert of_passage(story, "Where is the key?", "shed", aligned=[1, 4]) == [1, 4]

"""The shared cases: a small file of each kind that people have, and its right result."""

import json
from pathlib import Path

import pytest

from qa_data import InputError, read_questions
from qa_data.datasets import read_babi_split, read_quizbowl_split
from retrieval import Index, build_index

CASES = Path(__file__).parents[1] / "cases"
LISTED = json.loads((CASES / "questions_and_documents.json").read_text("utf-8"))
LISTED += json.loads((CASES / "word_and_web_pages.json").read_text("utf-8"))


def of_kind(kind):
    cases = [
        pytest.param(c["file"], c["expect"], id=c["file"]) for c in LISTED if c["kind"] == kind
    ]
    return pytest.mark.parametrize(("file", "expect"), cases)


@pytest.mark.filterwarnings("error")
@of_kind("questions")
def test_questions(file, expect):
    found = [
        (q.question, list(q.options), q.answer, q.passage) for q in read_questions(CASES / file)
    ]
    assert found == [(q["question"], q["options"], q["answer"], q.get("passage")) for q in expect]
    unkeyed = read_questions(CASES / file, answers=False)
    assert [(list(q.options), q.answer) for q in unkeyed] == [(q["options"], None) for q in expect]


@of_kind("documents")
def test_documents(file, expect, tmp_path):
    build_index(CASES / file, tmp_path / "index")
    unit = expect.get("unit", "sections")
    [[top]] = Index(tmp_path / "index").search([expect["query"]], 1, unit)
    assert expect["contains"] in top.text
    assert expect.get("lacks", "\0") not in top.text


def test_keys_that_may_count_from_0_or_from_1():
    file = CASES / "key_base_unknown.csv"
    with pytest.raises(InputError, match="--answer-format from-0 or from-1"):
        read_questions(file)
    meant = [q.options[q.answer] for q in read_questions(file, answer_format="from-0")]
    assert meant == ["an umbrella", "an oar", "honey"]


def test_a_qbreader_packet_and_a_folder_of_them(tmp_path):
    packet = CASES / "qbreader_packet.json"
    tossups = read_quizbowl_split(packet, "train")
    assert [(t.answer, t.category) for t in tossups] == [("copper", "Science"), ("Moon", "Science")]
    assert tossups[0].sentences[1:] == (
        "With tin, it makes bronze.",
        "name this reddish metal used in wires.",
    )
    marked_up = json.loads(packet.read_text())
    for tossup in marked_up["tossups"]:
        del tossup["question_sanitized"], tossup["answer_sanitized"]
    for name in ("1.json", "2.json"):
        (tmp_path / name).write_text(json.dumps(marked_up))
    both = read_quizbowl_split(tmp_path, "train")
    assert [(t.answer, t.sentences) for t in both] == [(t.answer, t.sentences) for t in tossups] * 2
    assert len({t.id for t in both}) == 4


def test_babi_with_a_file_for_dev():
    splits = (
        read_babi_split(CASES / "babi_valid", name, None) for name in ("train", "dev", "test")
    )
    assert list(map(len, splits)) == [10, 3, 2]

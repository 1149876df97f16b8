"""The verdicts on a question's options, and the flag on a flawed question."""

import csv
import json
from dataclasses import asdict, replace

import pytest

import qa_lab
from qa_data import InputError
from qa_data.pretrained import Prompt, Reader
from qa_lab.reports import explanation_lines
from retrieval import build_index

SMALL, BASE = "google/flan-t5-small", "google/flan-t5-base"
STORY = "Ida bought a kite and a boat. Tom ate figs. Ann sold plums."
YES, NO, ABSENT = "supported", "contradicted", "not in the text"
pytestmark = pytest.mark.filterwarnings("ignore:The model was trained with")


def asked(*options, question="What did Ida buy?", answer=None):
    return qa_lab.Question(id="q", passage=STORY, question=question, options=options, answer=answer)


@pytest.fixture
def verified(monkeypatch):
    """Stands in for a large reader that knows what Ida bought, and lists what it is asked."""
    seen = []

    def verify(self, prompts):
        seen.extend(prompts)
        return [4.0 if p.options[0] in ("a kite", "a boat") else -4.0 for p in prompts]

    monkeypatch.setattr(Reader, "verifies", True)
    monkeypatch.setattr(Reader, "verify", verify)
    return seen


@pytest.fixture
def model(verified):
    return qa_lab.load("default", features="reader", reader=SMALL)


@pytest.mark.parametrize(
    ("question", "verdicts", "flag"),
    [
        (asked("figs", "a kite", "a drum"), [NO, YES, ABSENT], None),
        (asked("figs", "a drum"), [NO, ABSENT], "no right option"),
        (asked("a boat", "a drum", "a kite"), [YES, ABSENT, YES], "two right options"),
        (asked("a boat", "a kite", "all of the above"), [YES, YES, YES], None),
        (asked("none of these", "figs", "plums"), [YES, NO, NO], None),
        (asked("a boat", "figs", "a kite", question="What didn't Ida buy?"), [YES, NO, YES], None),
        (asked("a boat", "a kite", question="What didn't Ida buy?"), [YES, YES], "no right option"),
        (
            asked("a boat", "figs", "plums", question="What didn't Ida buy?"),
            [YES, NO, NO],
            "two right options",
        ),
    ],
)
def test_verdicts_and_flags(question, verdicts, flag, model):
    [said] = model.verify([question])
    why = model.explain(question, verify=True)
    assert (said.verdicts, said.flag, why.flag) == (verdicts, flag, flag)


def test_a_plain_prediction_verifies_nothing_and_gives_the_same_answer(model, verified):
    question = asked("figs", "a kite", "a drum")
    [plain] = model.predict([question])
    assert [option.verdict for option in model.explain(question).options] == [None] * 3
    assert (verified, plain.verdicts, model.verify([])) == ([], [], [])
    assert asdict(model.verify([question])[0]) | {"verdicts": []} == asdict(plain)
    assert len(verified) == 2


def test_the_verdicts_are_in_the_json_and_the_tables(verified, lsvm, tmp_path):
    exam, table = tmp_path / "exam.jsonl", tmp_path / "checked.csv"
    row = {"passage": STORY, "question": "What did Ida buy?", "options": ["figs", "a drum"]}
    exam.write_text(json.dumps(row | {"answer": "A"}), "utf-8")
    tier = ("--features", "reader", "--reader", SMALL)
    [said] = lsvm("predict", "default", exam, "--verify", *tier)["predictions"]
    assert (said["verdicts"], said["flag"]) == ([NO, ABSENT], "no right option")
    lsvm("eval", "default", "--data", exam, "--out", table, *tier)
    with table.open(encoding="utf-8-sig", newline="") as file:
        [cells] = csv.DictReader(file)
    assert cells["model_verdicts"].splitlines() == [f"A: {NO}", f"B: {ABSENT}"]
    assert cells["model_flag"] == "no right option"


def test_ask_verifies_only_if_told_to(verified, lsvm, tmp_path):
    (story := tmp_path / "story.txt").write_text(STORY, "utf-8")
    ask = ["ask", "default", "--passage", story, "--features", "reader", "--reader", SMALL]
    ask += ["--question", "What did Ida buy?", "--option", "figs", "--option", "a drum"]
    assert (lsvm(*ask)["flag"], verified) == (None, [])
    assert lsvm(*ask, "--verify")["flag"] == "no right option"


@pytest.mark.parametrize("options", [("True", "False"), ("no.", "Yes")])
def test_one_of_two_opposites_is_right_if_the_text_speaks_of_the_question(options, model, verified):
    statements = ("Ida bought plums.", "Whales sing at night.")
    near, far = model.verify([asked(*options, question=text) for text in statements])
    assert (near.verdicts[near.choice], near.verdicts[1 - near.choice]) == (YES, NO)
    assert far.verdicts == [ABSENT, ABSENT]
    assert (near.flag, far.flag, verified) == (None, None, [])


@pytest.mark.parametrize("tier", [{"features": "lexical"}, {"features": "reader", "reader": SMALL}])
def test_a_model_that_cannot_tell_gives_no_verdicts(tier):
    model, question = qa_lab.load("default", **tier), asked("figs", "a drum")
    assert model.explain(question).flag is None
    with pytest.raises(InputError, match="cannot judge options"):
        model.verify([question])
    with pytest.raises(InputError, match="cannot judge options"):
        model.explain(question, verify=True)


def test_a_real_reader_prefers_the_correct_answer():
    prompts = [Prompt(STORY, "What did Tom eat?", [option]) for option in ("figs", "a drum")]
    right, wrong = Reader(BASE).verify(prompts)
    assert right > max(wrong, 0)


def test_the_terminal_shows_each_verdict_and_the_flag(model):
    lines = list(explanation_lines(model.explain(asked("figs", "a drum"), verify=True)))
    assert "The question seems to have no right option." in lines
    assert [" ".join(line.split()) for line in lines[-2:]] == [
        f"{NO} A. figs",
        f"{ABSENT} B. a drum",
    ]


def test_the_page_has_a_flagged_question_whose_key_is_not_disputed(model, browser, tmp_path):
    questions = [asked("a boat", "a drum", "a kite"), asked("figs", "a kite")]
    said = model.predict(questions)
    keyed = [replace(q, answer=p.choice) for q, p in zip(questions, said, strict=True)]
    model.write_output("html", tmp_path / "p.html", "exam", keyed, said)
    page = browser.new_page()
    page.goto((tmp_path / "p.html").as_uri())
    assert "0 of 2, and 1 more flagged" in page.title()
    assert "two right options" in page.locator(".entry > summary").inner_text()
    page.click(".entry > summary")
    assert page.locator(".verdict").all_inner_texts() == [YES, ABSENT, YES]


def test_a_question_that_the_index_does_not_cover_is_not_blamed(verified, tmp_path):
    (tmp_path / "book.md").write_text(f"# Shopping\n\n{STORY}\n", "utf-8")
    build_index(tmp_path / "book.md", tmp_path / "i")
    model = qa_lab.load("default", tmp_path / "i", features="reader", reader=SMALL)
    texts = ("What did Ida buy?", "Which organelle makes the energy of a cell?")
    said = model.verify([replace(asked("figs", "plums", question=t), passage=None) for t in texts])
    assert [(p.covered, p.flag) for p in said] == [(True, "no right option"), (False, None)]

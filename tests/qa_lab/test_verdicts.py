"""The verdicts on a question's options, and the flag on a flawed question."""

import csv
import json
from dataclasses import asdict, replace
from types import SimpleNamespace

import pytest

import qa_lab
from alignment import rewrite
from alignment.evidence import Document, judged
from alignment.evidence.gathering import Relevance
from qa_data import InputError
from qa_data.pretrained import Prompt, Reader
from qa_lab.reports import explanation_lines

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


@pytest.mark.parametrize(
    ("best", "second", "reranked", "flag"),
    [
        (3.0, -3.0, 9.0, None),
        (-3.0, -4.0, 2.0, "no right option"),
        (3.0, 2.5, 8.0, "two right options"),
        (3.0, 2.5, -8.0, None),  # the second's text is not about the question
        (-4.0, 4.0, 8.0, None),  # the reader prefers the second, and only that
    ],
)
def test_over_an_index_a_flag_also_weighs_the_text_of_the_second(best, second, reranked, flag):
    item = (None, "What did Ida buy?", ("a kite", "a boat"))
    piece = Document(STORY, ((0, len(STORY)),), relevance=Relevance(1, 1, reranked, 0, True))
    group = [(rewrite(item[1], option), [piece]) for option in item[2]]
    reader = SimpleNamespace(verify=lambda prompts: [best, second])
    [said] = judged([item], [group], [[1.0, 0.0]], [False], reader)
    assert said.flag == flag
    assert said.verdicts.count(YES) == {"no right option": 0, None: 1, "two right options": 2}[flag]

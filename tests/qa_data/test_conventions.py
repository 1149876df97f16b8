"""What only a whole file shows, and the forms in which researchers keep questions."""

import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from qa_data import InputError, read_questions
from qa_data.questions import OWN_COLUMN, write_table

HEADER = "question,A,B,C,answer\n"


def read(tmp_path, text, name="q.csv", **given):
    (tmp_path / name).write_text(text, "utf-8")
    return read_questions(tmp_path / name, **given)


def keyed(*keys):
    return HEADER + "".join(f"Which one?,cat,dog,hen,{key}\n" for key in keys)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("text", "answers"),
    [
        (keyed(1, 0, 2), [1, 0, 2]),
        (keyed(1, 3), [0, 2]),
        (keyed("2.0", "", "0.0"), [2, None, 0]),
        (keyed(0, 1, 2) + "How many?,1,2,3,1\n", [0, 1, 2, 1]),
        (keyed(1, 2).replace("A,B,C", "Option 1,Option 2,Option 3"), [0, 1]),
        (keyed(0, 2).replace("A,B,C", "Option 1,Option 2,Option 3"), [0, 2]),
    ],
)
def test_how_keys_count(tmp_path, text, answers):
    assert [q.answer for q in read(tmp_path, text)] == answers


@pytest.mark.parametrize("name", ["answer", "label", "answer_idx", "answer_label"])
@pytest.mark.parametrize("kind", [int, float, str])
@pytest.mark.parametrize("form", ["csv", "xlsx", "jsonl", "json", "parquet"])
def test_numbers_count_by_one_rule_in_every_format(tmp_path, form, kind, name):
    def found(keys, **given):
        path = tmp_path / f"q.{form}"
        frame = pd.DataFrame(
            {"question": "Which?", "A": "cat", "B": "dog", "C": "hen", name: list(map(kind, keys))}
        )
        if form == "jsonl":
            frame.to_json(path, orient="records", lines=True)
        else:
            getattr(frame, f"to_{form}".replace("xlsx", "excel"))(path)
        return [q.answer for q in read_questions(path, **given)]

    assert found([1, 0]) == [1, 0]
    assert found([1, 3]) == [0, 2]
    assert found([1, 2], answer_format="from-0") == [1, 2]
    assert found([1, 2], answer_format="from-1") == [0, 1]
    assert found([1, 2], answers=False) == [None, None]
    for keys in ([1, 2], [0, 3]):
        with pytest.raises(InputError, match=r"(line|row) \d: .*--answer-format from-0"):
            found(keys)


@pytest.mark.parametrize(
    "text",
    [
        "question,answer\nWhich? (1) cat (2) dog (3) hen,2",
        "question,A,B,C,answer\nWhich?,1) cat,2) dog,3) hen,2",
    ],
)
def test_numbered_marks_show_how_keys_count(tmp_path, text):
    [question] = read(tmp_path, text)
    assert question.options[question.answer] == "dog"


def test_two_columns_that_may_hold_the_key(tmp_path):
    text = "question,A,B,answer,key\nWhich?,cat,dog,A,B"
    with pytest.raises(InputError, match=r"line 2: .*--column answer=NAME"):
        read(tmp_path, text)
    assert read(tmp_path, text, columns={"answer": "key"})[0].answer == 1
    assert read(tmp_path, text.replace("key", "Correct answer"))[0].answer == 1
    assert read(tmp_path, text, answers=False)[0].answer is None


def test_marks_go_only_if_the_file_carries_them(tmp_path):
    names = "question,A,B\nWho flew a kite?,A. Lincoln,B. Franklin\n"
    for others, first in [("", "A. "), ("Who?,Ida,Tom", "A. "), ("Who?,A. Ida,B. Tom", "")]:
        assert read(tmp_path, names + others)[0].options[0] == f"{first}Lincoln"


def test_a_comma_that_shifts_the_options(tmp_path):
    top = "id,answer,question,A,B,C,D\n"
    with pytest.raises(InputError, match=r"line 2: the option 'who ran\?' looks like the end"):
        read(tmp_path, top + "2,B,When it rained,who ran?,Ida,Tom,Sam")
    with pytest.raises(InputError, match="line 2: a comma has a space"):
        read(tmp_path, top + "2,B,Who ran?,Ida, the cook,Tom,Sam")
    assert read(tmp_path, top + "2,B,Who ran?,Ida, Ann ,Tom,Sam")[0].options[1] == "Ann"
    assert len(read(tmp_path, top + "2,B,Tom asked,who ran?,who sat?,why?,how?")[0].options) == 4


@pytest.mark.parametrize("options", [list, np.array, lambda o: dict(zip("ABC", o, strict=True))])
@pytest.mark.parametrize("form", ["csv", "xlsx", "jsonl", "json", "parquet", "python"])
def test_what_pandas_writes(tmp_path, form, options):
    texts = ["it's", "a, b", 'a "c"']
    keys = ["C", None, "A"] if isinstance(options(texts), dict) else [2, None, 0]
    frame = pd.DataFrame({"question": "Which?", "passage": [None, "A tale.", None], "answer": keys})
    frame["choices"], path = [options(texts)] * 3, tmp_path / f"q.{form}".replace("python", "jsonl")
    {
        "csv": frame.to_csv,
        "xlsx": frame.to_excel,
        "jsonl": lambda path: frame.to_json(path, orient="records", lines=True),
        "json": frame.to_json,
        "parquet": frame.to_parquet,
        "python": lambda path: path.write_text(
            "\n".join(json.dumps(row, default=list) for row in frame.to_dict("records"))
        ),
    }[form](path)
    found = [(list(q.options), q.passage, q.answer) for q in read_questions(path)]
    assert found == [(texts, None, 2), (texts, "A tale.", None), (texts, None, 0)]


@pytest.mark.parametrize(
    "cell",
    [
        "A) cat B) dog",
        "A) cat, B) dog",
        "cat|dog",
        "cat\ndog",
        "{'text': array(['cat', 'dog'], dtype=object), 'label': array(['A', 'B'], dtype='<U1')}",
    ],
)
def test_options_in_one_cell(tmp_path, cell):
    [question] = read(tmp_path, f'question,options,answer\nWhich?,"{cell}",B')
    assert (question.options, question.answer) == (("cat", "dog"), 1)


def test_distractors_do_not_show_the_right_answer_by_its_place(tmp_path):
    wrong = {f"distractor{k}": f"wrong {k}" for k in (3, 1, 2)}
    rows = [
        {"question": f"Is it {k}?", **wrong, "correct_answer": "A", "support": ""}
        for k in range(80)
    ]
    questions = read(tmp_path, json.dumps(rows, indent=1), "sciq.json")
    assert {(q.options[q.answer], len(q.options), q.passage) for q in questions} == {("A", 4, None)}
    assert min(np.bincount([q.answer for q in questions], minlength=4)) >= 10


def test_race_as_its_publisher_lays_it_out(tmp_path):
    for k, level in enumerate(["middle", "high"]):
        (folder := tmp_path / "test" / level).mkdir(parents=True)
        article = {"id": f"{level}1.txt", "article": "Ida ran.", "questions": ["Who ran?"]}
        (folder / "1.txt").write_text(
            json.dumps(article | {"options": [["B", "A"]], "answers": ["AB"[k]]})
        )
    assert [q.answer for q in read_questions(tmp_path / "test")] == [1, 0]
    assert read_questions(folder / "1.txt")[0].passage == "Ida ran."


def test_a_label_that_names_no_option_is_not_the_key(tmp_path):
    with pytest.warns(UserWarning, match="label .* names no options"):
        assert read(tmp_path, "question,A,B,label\nWhich?,cat,dog,biology")[0].answer is None


@pytest.mark.parametrize("orient", ["split", "index", "table"])
def test_the_other_orients_of_pandas(tmp_path, orient):
    frame = pd.DataFrame({"question": ["Which?"], "A": "cat", "B": "dog", "answer": "B"})
    assert read(tmp_path, frame.to_json(orient=orient), "q.json")[0].answer == 1


def test_speech_in_a_tsv_cell(tmp_path):
    text = 'passage\tquestion\tA\tB\n"Hello," she said.\tWhat was said?\t"Hello"\tBye\n'
    [question] = read(tmp_path, text, "q.tsv")
    assert (question.passage, question.options) == ('"Hello," she said.', ('"Hello"', "Bye"))


def test_our_own_table_reads_back_without_its_guards(tmp_path):
    row = ["=1+1 is?", "-two", "'=' is a sign"]
    write_table(tmp_path / "q.csv", [["question", "A", "B", OWN_COLUMN], [*row, "A"]])
    [question] = read_questions(tmp_path / "q.csv")
    assert [question.question, *question.options] == row
    assert read(tmp_path, "question,A,B\nWhich adds?,'+','='")[0].options == ("'+'", "'='")


def test_a_huge_cell_is_refused_before_it_is_held(tmp_path):
    (tmp_path / "q.csv").write_text(
        'passage,question,A,B\n"' + f"{'word ' * 19}\n" * 400_000 + '",Q,a,b'
    )
    tracemalloc.start()
    with pytest.raises(InputError, match="line 2: a quoted cell here runs on for over"):
        read_questions(tmp_path / "q.csv")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6

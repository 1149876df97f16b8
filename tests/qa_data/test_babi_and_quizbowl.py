import json
import shutil

import pytest

from qa_data import InputError
from qa_data.datasets import babi, quizbowl

STORY = """1 Mo took the pen.
2 What has Mo? \tpen\t1
3 Mo took the Cup.
4 What has Mo?\tpen,Cup\t3 1
1 A story with no question.
1 Al left.
2 Who left?\tal\t1"""


def test_supports_are_positions_among_statements_in_file_order(tmp_path):
    for name, answer in (("qa8_x_train.txt", ("cup", "pen")), ("qa19_x_train.txt", ("pen", "cup"))):
        (tmp_path / name).write_text(STORY)
        _, second, third = babi.read_stories(tmp_path / name)
        assert second.facts == ("Mo took the pen.", "Mo took the Cup.")
        assert (second.answer, second.supports) == (answer, (1, 0))
        assert (third.facts, third.story) == (("Al left.",), 2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("? \tpen\t", "? pen ", "line 2.*tab"),
        ("3 Mo", "7 Mo", "line 3.*must be 3"),
        ("3 1", "2", "line 4.*no earlier statement"),
    ],
)
def test_babi_faults_name_their_line(old, new, message, tmp_path):
    (tmp_path / "s.txt").write_text(STORY.replace(old, new))
    with pytest.raises(InputError, match=message):
        babi.read_stories(tmp_path / "s.txt")


def test_only_the_small_english_set_is_taken_from_an_archive(tmp_path):
    for folder, text in (("en-10k", "1 No?\tno"), ("en", STORY), ("shuffled", "1 Ab?\tcd")):
        (tmp_path / "v" / folder).mkdir(parents=True)
        (tmp_path / "v" / folder / "qa2_x_test.txt").write_text(text)
    shutil.make_archive(tmp_path / "b", "gztar", tmp_path / "v")
    assert len(babi.read_babi_split(tmp_path / "b.tar.gz", "test", None)) == 3


def test_both_quiz_bowl_forms_give_the_same_tossup(tmp_path):
    text = '3. He wrote (*) odes. For 10 points, name this Keats ("keets") poet.'
    row = {"qanta_id": 7, "text": text, "tokenizations": [[0, 21], [22, 40]], "fold": "guessdev"}
    row |= {
        "page": "John_Keats",
        "answer": "Keats [or John]",
        "category": "Art",
        "subcategory": None,
    }
    (tmp_path / "q.json").write_text(json.dumps({"questions": [row]}))
    (tmp_path / "q.csv").write_text(
        'Question ID,Fold,Answer,Category,Text\n7,dev,John Keats,Art,"He wrote odes. ||| "" ||| '
        'FTP, name this Keats poet."'
    )
    sentences = ("He wrote odes.", "name this Keats poet.")
    tossup = quizbowl.Tossup(
        id="7", sentences=sentences, answer="John Keats", category="Art", split="dev"
    )
    for name in ("q.json", "q.csv"):
        assert quizbowl.read_quizbowl_split(tmp_path / name, "dev") == [tossup]
        assert quizbowl.read_quizbowl_split(tmp_path / name, "train") == []
        assert quizbowl.read_tossups(tmp_path / name, answers=False)[0].answer is None
    (tmp_path / "q.json").write_text(json.dumps({"questions": [row]})[:-9])
    with pytest.raises(InputError, match="cut short"):
        quizbowl.read_tossups(tmp_path / "q.json")


def test_the_real_files(data):
    train, dev = (babi.read_babi_split(data / "babi", split, None) for split in ("train", "dev"))
    assert len(train) + len(dev) == 20_000
    assert not {(q.task, q.story) for q in train} & {(q.task, q.story) for q in dev}
    assert max(len(q.facts) for q in babi.read_babi_split(data / "babi", "test", 3)) == 228
    splits = [quizbowl.read_quizbowl_split(data / "quizbowl", s) for s in ("train", "dev", "test")]
    assert list(map(len, splits)) == [11_168, 1_264, 1_063]
    assert len(quizbowl.read_tossups(data / "quizbowl" / "sample-2014-format.csv")) == 197
    pages = quizbowl.read_pages(data / "quizbowl" / "wiki.tar.xz")
    assert {quizbowl.title_key(tossup.answer) for tossup in splits[0]} == pages.keys()


def test_held_out_folds_in_a_train_file_are_not_trained_on(tmp_path):
    (tmp_path / "train.csv").write_text("Fold,Answer,Text\ntrain,A,One.\nvalidation,B,Two.")
    for path in (tmp_path, tmp_path / "train.csv"):
        found = [quizbowl.read_quizbowl_split(path, split) for split in ("train", "dev", "test")]
        assert [[tossup.answer for tossup in some] for some in found] == [["A"], ["B"], []]


@pytest.mark.parametrize(
    ("name", "form"),
    [("a.json", "{0}\n{0}\n"), ("a.jsonl", "[{0},\n{0}]"), ("a.json", "[{0},{0}]")],
)
def test_tossups_as_pandas_writes_them(name, form, tmp_path):
    row = '{"qanta_id": 1.0, "text": "It is long.\\u00a0Name this river.", "page": "Nile"}'
    (tmp_path / name).write_text(form.format(row))
    tossups = quizbowl.read_tossups(tmp_path / name)
    assert [t.sentences for t in tossups] == [("It is long.", "Name this river.")] * 2

import csv
import shutil

import pytest

from qa_data import InputError, read_questions
from qa_data.questions import mctest
from tests.qa_data import mctest_files


@pytest.fixture
def root(tmp_path):
    return mctest_files.write_folders(tmp_path / "loose")


def test_fields_survive(root):
    questions = mctest.read_mctest_split(root, "train")
    assert [q.answer for q in questions] == [1, 0, 2, 3] * 2
    assert questions[0].passage == 'Ann said, "hello.\n\tBo had a cat. mc500.train 0'
    assert questions[0].options == ("Ann", "Bo", "None", "Cy")
    assert (questions[1].question, questions[1].category) == ("What did Ann say", "multiple")
    assert questions[1].options[0] == '"hello'


@pytest.mark.parametrize("split", ["train", "dev", "test"])
def test_every_layout_gives_the_same_questions(root, tmp_path, split):
    zips = mctest_files.write_zips(tmp_path / "zipped")
    (tmp_path / "story.txt").write_text(mctest_files.txt(f"mc500.{split}"))
    expected = read_questions(tmp_path / "story.txt")
    places = [root, root / "MCTest", root / "MCTest/mc500.train.tsv", zips, zips / "MCTest.zip"]
    for place in places:
        assert mctest.read_mctest_split(place, split) == expected
    assert read_questions(root / f"MCTest/mc500.{split}.tsv") == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("mc500.train.tsv", mctest_files.tsv("s")[:-30], r"train.tsv, line 2: .* cut short"),
        ("mc500.train.tsv", mctest_files.tsv("s", 1), "has 1 stories but .* answers for 2"),
        ("mc500.train.ans", "B\tA\tC\tD\nB\tA", r"train.ans, line 2: expected four letters"),
        ("mc500.train.ans", None, "answers to .* are missing; put mc500.train.ans"),
        ("mc500.train.tsv", None, "There is no mc500.train.tsv"),
    ],
)
def test_damage_is_named(root, name, content, message):
    path = root / "MCTest" / name
    path.unlink() if content is None else path.write_bytes(content.encode())
    with pytest.raises(InputError, match=message):
        mctest.read_mctest_split(root, "train")


def test_cut_zip_and_cut_txt_are_named(tmp_path):
    archive = mctest_files.write_zips(tmp_path) / "MCTest.zip"
    archive.write_bytes(archive.read_bytes()[:200])
    with pytest.raises(InputError, match=r"MCTest\.zip is cut short"):
        mctest.read_mctest_split(archive, "train")
    (tmp_path / "cut.txt").write_text(mctest_files.txt("s")[:-20])
    with pytest.raises(InputError, match=r"question 4 of s\.1 needs options A to D"):
        read_questions(tmp_path / "cut.txt")


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_of_one_split_brings_its_answers(root, tmp_path, kind):
    (tmp_path / "one/earlier").mkdir(parents=True)
    for name in ("mc500.dev.tsv", "mc500.dev.ans"):
        shutil.copy(root / "MCTest" / name, tmp_path / "one")
    for other in ("mc160.dev.ans", "earlier/mc500.dev.ans"):
        (tmp_path / "one" / other).write_text("A A A A\nA A A A\n")
    archive = shutil.make_archive(tmp_path / "packed", kind, tmp_path / "one")
    assert [q.answer for q in read_questions(archive)] == [1, 0, 2, 3] * 2
    assert {q.answer for q in read_questions(archive, answers=False)} == {None}


def test_answers_can_go_unread(root):
    (root / "MCTest/mc500.dev.ans").write_text("rubbish")
    assert {q.answer for q in read_questions(root / "MCTest/mc500.dev.tsv", answers=False)} == {
        None
    }


def test_real_counts_and_both_forms(data):
    folder = data / "mctest"
    assert [len(mctest.read_mctest_split(folder, s)) for s in ("train", "dev", "test")] == [
        1200,
        200,
        600,
    ]
    assert [len(mctest.read_mctest_split(folder, s, "mc160")) for s in ("train", "dev")] == [
        280,
        120,
    ]
    assert read_questions(folder / "MCTest/mc500.dev.txt") == mctest.read_mctest_split(
        folder, "dev"
    )


def test_file_saved_again_by_a_spreadsheet(root):
    path = root / "MCTest/mc500.dev.tsv"
    expected = read_questions(path)
    rows = [line.split("\t") for line in path.read_text().splitlines()]
    with path.open("w", newline="") as file:
        csv.writer(file, "excel-tab").writerows(rows)
    assert read_questions(path) == expected


def test_txt_that_lacks_whole_stories_is_named(tmp_path):
    (tmp_path / "mc500.dev.txt").write_text(mctest_files.txt("mc500.dev"))
    with pytest.raises(InputError, match="has 2 of its 50 stories"):
        read_questions(tmp_path / "mc500.dev.txt")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("s.0\t", "# Exported today\ns.0\t", "line 1: .* a title or a note"),
        ("Author: 1", '"Author:\n1"', "line 1: .* has a line break"),
        ("\t", ";", "line 1: MCTest's fields are separated by tabs"),
    ],
)
def test_a_copy_under_another_name_has_its_damage_named(tmp_path, old, new, message):
    (tmp_path / "stories.tsv").write_text(mctest_files.tsv("s").replace(old, new))
    with pytest.raises(InputError, match=message):
        read_questions(tmp_path / "stories.tsv")

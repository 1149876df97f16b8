"""One small exam, saved in the ways that people save it."""

import bz2
import csv
import datetime
import gzip
import io
import json
import lzma
import pickle
import tarfile
import unicodedata
import zipfile

import openpyxl
import pytest

from latent_svm.io.workbooks import FormattedCell
from qa_data import InputError, Question, read_questions
from qa_data.corpus.reading import read_corpus
from qa_data.datasets.babi import read_stories
from qa_data.datasets.quizbowl import read_tossups
from qa_data.files import decoding, opening
from qa_data.files import text as text_files
from qa_data.questions.records import LONGEST_PASSAGE, LONGEST_TEXT, MOST_OPTIONS
from tests.qa_data import mctest_files

HEADER = ["id", "passage", "question", "A", "B", "C", "answer"]
ROWS = [
    [
        "q1",
        'Zoë said, "the code is 007".\nShe left.',
        "What is the code?",
        "None",
        "007",
        "NA",
        "B",
    ],
    ["q2", "The café had half of the pie.", "How much did it have?", "1/2", "1.50", "", "A"],
]
WANTED = [
    Question(id=r[0], passage=r[1], question=r[2], options=tuple(filter(None, r[3:6])), answer=a)
    for r, a in zip(ROWS, (1, 0), strict=True)
]


def table(rows=(HEADER, *ROWS), mark=","):
    text = io.StringIO()
    csv.writer(text, delimiter=mark, lineterminator="\n").writerows(rows)
    return text.getvalue()


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def zipped(content, name="exam.csv"):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return packed.getvalue()


OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
BYTES = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "cp1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode("utf-16")),
    "xz": lambda text: lzma.compress(text.encode()),
}
TEXTS = {
    "exam.csv": (table(), read_questions),
    "exam.jsonl": (
        "".join(json.dumps(o, ensure_ascii=False) + "\n" for o in OBJECTS),
        read_questions,
    ),
    "exam.json": (json.dumps(OBJECTS, indent=1), read_questions),
    "mc500.dev.tsv": (mctest_files.tsv("mc500.dev"), read_questions),
    "keys.tsv": ("What is the café for? (A) tea (B) naps\tA\n", read_questions),
    "qa1_x_train.txt": ("1 Zoë went to the barn.\n2 Where is Zoë?\tbarn\t1\n", read_stories),
    "bowl.csv": ("Text,Answer\nThis is the café.,Flore\n", read_tossups),
}


@pytest.mark.parametrize("saved_as", BYTES)
@pytest.mark.parametrize("name", TEXTS)
def test_every_reader_takes_every_encoding(name, saved_as, tmp_path):
    (text, read), path = TEXTS[name], tmp_path / name
    path.write_bytes(text.encode())
    wanted = read(path)
    assert not name.startswith("exam") or wanted == WANTED
    path.write_bytes(BYTES[saved_as](text))
    encoding = "cp1252" if saved_as == "cp1252" else None
    if read is read_questions:
        assert read(path, encoding=encoding) == wanted
    else:
        with decoding(encoding):
            assert read(path) == wanted


@pytest.mark.parametrize(
    "text",
    [
        table(mark=";"),
        table(mark="\t"),
        "Question\n\n" + table(),
        "sep=;\nTerm 1; week 2\n" + table([HEADER, [], ROWS[0], [""] * 7, ROWS[1]], ";"),
        table([[" ID", "Passage ", "STEM", "Option 1", "option_2", "Option 3", "Key"], *ROWS]),
        table([[*row, "note"] for row in (HEADER, *ROWS)]),
        table([HEADER, [*ROWS[0][:6], "(b)"], [*ROWS[1][:6], "1/2"]]),
        table([HEADER, [*ROWS[0][:6], "007"], [*ROWS[1][:6], "A. 1/2"]]),
    ],
)
def test_the_same_table_laid_out_otherwise(text, tmp_path):
    (tmp_path / "e.csv").write_text(text, "utf-8")
    assert read_questions(tmp_path / "e.csv") == WANTED


@pytest.mark.parametrize(
    "text",
    [
        "question,option0,option1,answer\nWhat is it?,x,y,1",
        "Question #,Stem,A,B,N,answer\n1,What is it?,x,y,7,B",
        'question, A, B, answer\nWhat is it?, "x", "y", B',
        "question,A,B,answer,,\nWhat is it?,x,y,B,,see me",
        'question,A,B,Notes,"Notes\n",Difficulty,answer\nWhat is it?,x,y,a,b,Easy,B',
        "question,A,B,answer\nWhat is it?,A. x,B. y,y",
    ],
)
def test_odd_headers_and_cells(text, tmp_path):
    (tmp_path / "e.csv").write_text(text)
    [q] = read_questions(tmp_path / "e.csv")
    assert (q.question, q.options, q.answer) == ("What is it?", ("x", "y"), 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("question,A,B,D\nWhat is it?,x,y,z", "line 2: the column d does not follow"),
        ("question,Option 1,Option 2,Opton 3,Option 4\nWhat?,w,x,y,z", "option4 does not follow"),
        ("question,key\nWhich? (A) x (B) y (C) z (D),A", "option D or the one before is empty"),
        ('question\tA\tB\n"Who?\tx\ty\nIs it 12"\tp\tq', "line 2: a quote here swallows"),
        ("question,A,B\nWhat?,x,y\nquestion,A,B", "line 3: this repeats the header"),
        ("question,A,B,answer\nWhat?,0.5,1.5,.2", "matches no option"),
    ],
)
def test_nothing_is_guessed(text, message, tmp_path):
    (tmp_path / "e.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_questions(tmp_path / "e.csv")


def test_numbers_read_as_their_cells_show_them(tmp_path):
    book = workbook(
        tmp_path / "e.xlsx", Exam=[["question", *"ABCD"], ["What?", 0.5, 4 / 3, 1.5, 7]]
    )
    for column, form in zip("BCDE", ("# ?/?", "# ??/??", '"$"#,##0.00', "000"), strict=True):
        book["Exam"][f"{column}2"].number_format = form
    book.save(tmp_path / "e.xlsx")
    assert read_questions(tmp_path / "e.xlsx")[0].options == ("1/2", "1 1/3", "$1.50", "007")


def test_text_is_not_lost_after_a_cut_or_an_open_tag(tmp_path):
    (tmp_path / "a.md").write_text("<script> is a tag.\n\n# Later\n\nOwls hoot.")
    with tarfile.open(tmp_path / "c.tar", "w", format=tarfile.USTAR_FORMAT) as tar:
        for name in ("a.md", "b.md"):
            tar.add(tmp_path / "a.md", name)
    (tmp_path / "c.tar").write_bytes((tmp_path / "c.tar").read_bytes()[:1100])
    failures = []
    assert [*read_corpus([tmp_path / "c.tar"], "auto", failures)][-1][1].text == "Owls hoot."
    assert "cut short" in failures[0]
    (tmp_path / "qa1.txt").write_text("1 Jo left.\n2 Who left?\tJo\t1\n3 Where is J")
    with pytest.raises(InputError, match="line 3: the file ends inside"):
        read_stories(tmp_path / "qa1.txt")


def test_an_answer_matches_its_option_whatever_its_accents_and_quotes(tmp_path):
    row = {"question": "Which is it?", "options": ["tea", "Zoë's café"]}
    answer = unicodedata.normalize("NFD", "zoë\u2019s café")
    (tmp_path / "e.jsonl").write_text(json.dumps(row | {"answer": answer}))
    assert read_questions(tmp_path / "e.jsonl")[0].answer == 1


def test_archives_are_read_in_memory_whatever_their_members_are_called(tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "e.zip").write_bytes(zipped(table(), "../../exam.csv"))
    with tarfile.open(folder / "e.tgz", "w:gz") as tar:
        entry = tarfile.TarInfo("../exam.csv")
        entry.size = len(table().encode())
        tar.addfile(entry, io.BytesIO(table().encode()))
    assert read_questions(folder / "e.zip") == read_questions(folder / "e.tgz") == WANTED
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["e.tgz", "e.zip", "in"]


def test_own_column_names_and_sheets(tmp_path):
    header, path = (
        ["id", "Text", "Prompt", "First", "Second", "Third", "Right"],
        tmp_path / "e.xlsx",
    )
    workbook(path, Notes=[["none"]], Old=[header, ROWS[1]], New=[["Term 1"], header, *ROWS])
    columns = dict(zip(HEADER[1:], header[1:], strict=True))
    assert read_questions(path, columns=columns, sheet="new") == WANTED
    for options, message in [
        ({}, "--column question=NAME"),
        ({"columns": columns}, "sheets Old, New; choose with --sheet"),
        ({"columns": columns, "sheet": "Last"}, "use one of Notes, Old, New"),
        ({"columns": columns | {"answer": "Key"}, "sheet": "New"}, "line 2: .*no column 'Key'"),
        ({"columns": {"quest": "Prompt"}}, "FIELD=NAME"),
    ]:
        with pytest.raises(InputError, match=message):
            read_questions(path, **options)


def test_merged_cells_and_far_styles(tmp_path):
    first, second = (list(row) for row in ROWS)
    second[1] = None
    book = workbook(tmp_path / "e.xlsx", Exam=[HEADER, first, second])
    book["Exam"].merge_cells("B2:B3")
    book["Exam"]["XFD1048576"].number_format = "0"
    book.save(tmp_path / "e.xlsx")
    assert read_questions(tmp_path / "e.xlsx")[1].passage == first[1]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [(datetime.date(2024, 1, 2), "a date"), ("=1+1", "a formula"), ("#NAME?", "an error")],
)
def test_an_option_that_a_spreadsheet_has_spoilt_is_refused(tmp_path, cell, cause):
    path, row = tmp_path / "e.xlsx", list(ROWS[0])
    workbook(path, Exam=[[*HEADER, "Notes"], [*row, cell]])
    with pytest.warns(UserWarning, match=f"H2 holds {cause}"):
        assert read_questions(path) == WANTED[:1]
    row[3] = cell
    workbook(path, Exam=[HEADER, row])
    with pytest.raises(InputError, match=f"line 2: the cell D2 holds {cause}"):
        read_questions(path)


@pytest.mark.parametrize(
    ("text", "foreign"),
    [
        ("Der Hund lief in den Garten, wo er einen alten Knochen fand. Was fand er?", True),
        ("Le chien a trouvé un vieil os dans le jardin. Qu'a-t-il trouvé ?", True),
        ("犬は庭で古い骨を見つけました。" * 4, True),
        ("Welke stad is de hoofdstad van Nederland, en wat is de grootste haven?", True),
        ("Chemical symbol for gold? Capital of Peru? Largest ocean? Boiling point?", False),
        ("Rex ran into a garden and found an old bone. What did Rex find?", False),
    ],
)
def test_other_languages_get_a_warning(text, foreign, tmp_path, recwarn):
    (tmp_path / "e.jsonl").write_text(json.dumps({"question": text, "options": ["a", "b"]}))
    read_questions(tmp_path / "e.jsonl")
    assert ["English" in str(w.message) for w in recwarn] == ([True] if foreign else [])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"passage": "a" * (LONGEST_PASSAGE + 1)}, "limit of 2,000,000; index it"),
        ({"question": "a" * (LONGEST_TEXT + 1)}, "limit of 20,000"),
        ({"question": "(A) (B) " * LONGEST_TEXT, "options": None}, "limit of 20,000"),
        ({"options": list(map(str, range(MOST_OPTIONS + 1)))}, "201 options"),
        ({"note": json.loads("[" * 50 + "]" * 50)}, "nested over 50"),
    ],
)
def test_limits_of_a_row(change, message, tmp_path):
    row = {"question": "What is it?", "options": ["a", "b"]} | change
    (tmp_path / "e.jsonl").write_text(json.dumps(row))
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        read_questions(tmp_path / "e.jsonl")


def test_limits_of_a_file(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "LARGEST_FILE", 3_000_000)
    monkeypatch.setattr(text_files, "LARGEST_FILE", 3_000_000)
    monkeypatch.setattr("latent_svm.io.lines.LONGEST_LINE", 1_000_000)
    monkeypatch.setattr("latent_svm.io.workbooks.LARGEST_DOCUMENT", 1_000_000)
    for name, content, message in [
        ("a.csv.gz", gzip.compress(b"a" * 2_000_000), "characters long"),
        ("b.csv.gz", gzip.compress(b"\n" * 2_000_000), "holds more than"),
        ("c.zip", zipped("a" * 9_000_000), "holds more than"),
        ("d.xlsx", zipped("a" * 2_000_000, "xl/workbook.xml"), "unpacks to over"),
        ("e.jsonl", b'{"a":' * 100_000, "nested over"),
    ]:
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=message):
            read_questions(tmp_path / name)


@pytest.mark.parametrize("typed", ["1.5", "1,5", "\uff11.\uff15"])
def test_a_difficulty_as_it_is_typed(typed, tmp_path):
    (tmp_path / "e.csv").write_text(f"question;A;B;difficulty\nWhat is it?;x;y;{typed}", "utf-8")
    assert read_questions(tmp_path / "e.csv")[0].difficulty == 1.5


def test_a_story_with_spaces_that_do_not_break(tmp_path):
    (tmp_path / "qa1.txt").write_text("1\u00a0Jo left.\n2\u00a0Who left?\tJo\t1", "utf-8")
    assert read_stories(tmp_path / "qa1.txt")[0].facts == ("Jo left.",)


def test_a_formatted_number_keeps_its_cell_when_pickled():
    cell = pickle.loads(pickle.dumps(FormattedCell(0.25, "0%")))
    assert (cell, cell.value, cell.number_format) == ("25%", 0.25, "0%")

"""Exams as teachers type them, and as Moodle exports them."""

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from qa_data import InputError, read_questions

TWO = [("What do bees make?", ("silk", "honey", "ink"), 1), ("Who hoots?", ("an owl", "a cod"), 0)]
FIRST, SECOND = (
    "1. What do bees make?\nA. silk\nB. honey\nC. ink\n",
    "2. Who hoots?\nA. an owl\nB. a cod\n",
)


def read(tmp_path, text, name="exam.txt"):
    (tmp_path / name).write_text(text, "utf-8")
    return [(q.question, q.options, q.answer) for q in read_questions(tmp_path / name)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "text",
    [
        f"{FIRST}{SECOND}\nAnswers: 1. B, 2. A",
        f"{FIRST}\n{SECOND}\n1-b\n2-a",
        f"{FIRST}Explanation: they gather\nnectar.\nThe correct answer is B.\n"
        f"{SECOND}ANS: A PTS: 1",
        f"{FIRST}Page 1 of 2\n{SECOND}Unit 3 Answer Key\nNumber\t1\t2\nKey\tB\tA\n2 points each",
        f"{FIRST}(2) Who hoots?\nF. an owl\nG. a cod\nAnswers and explanations\n1. B honey\n2. F",
        f"Quiz\n\n{FIRST}Part two\n{SECOND}ANSWER KEY (teachers only)\n"
        "1) B - from nectar\n2) an owl",
        f"{FIRST}{SECOND}Key\nQuestion\tAnswer\n1\tB\n2\tA",
        f"{FIRST}Answer: B) honey\nThey gather nectar.\n\n{SECOND}Ans: a",
        "Q1: What do bees\nmake?\n\n  a) silk\n  *b) honey\n  c) ink\n"
        "Question 2\nWho hoots?\n*(a) an\n  owl\n(b) a cod",
        "___ 1. What do bees make?\nA. silk   C. ink\nB. honey*\n"
        "2. Who hoots?\nA. an owl *\tB. a cod",
        "1. What do bees make? (A) silk (B) honey (C) ink\n"
        "2. Who hoots?\nA. an owl B. a cod\n1B 2A",
        "What do bees make?\nA) silk\nB) honey\nC) ink\nANSWER: B\n"
        "Who hoots?\nA) an owl\nB) a cod\nANSWER: A",
        f"Part A\n{FIRST}\nPart B\n{SECOND.replace('2', '1')}\nAnswer key\n"
        "Part A\n1. B\nPart B\n1. A",
        "// bees\n$CATEGORY: x\n\n::a::[html]<p>What do bees make?</p>"
        "{~silk#no =honey#yes ~ink ####why}\n\n"
        "Who hoots? {~%100%an owl ~%-50%a cod}",
    ],
)  # fmt: skip
def test_the_same_exam_in_many_hands(tmp_path, text):
    assert read(tmp_path, text) == TWO


def test_lists_and_initials_inside_a_question(tmp_path):
    text = "1. Which hold?\n1. Ice is cold.\n2. Ice is hot.\nA. 1 only\nB. 2 only\nANSWER: A\n\n"
    text += "A. Lincoln met whom?\nA. B. Franklin\nB. E. Stanton\nANSWER: B"
    assert read(tmp_path, text) == [
        ("Which hold? 1. Ice is cold. 2. Ice is hot.", ("1 only", "2 only"), 0),
        ("A. Lincoln met whom?", ("B. Franklin", "E. Stanton"), 1),
    ]


def test_a_passage_serves_the_questions_below_it(tmp_path):
    (tmp_path / "a.txt").write_text(f"Read the story.\nBees make honey.\n\n{FIRST}{SECOND}")
    assert {q.passage for q in read_questions(tmp_path / "a.txt")} == {"Bees make honey."}


def test_each_passage_serves_its_own_questions(tmp_path):
    text = f"Read the story: Bees hum.\n{FIRST}\nPassage 2\nOwls hoot.\n{SECOND}"
    (tmp_path / "a.txt").write_text(text)
    assert [q.passage for q in read_questions(tmp_path / "a.txt")] == ["Bees hum.", "Owls hoot."]


def test_a_passage_on_the_line_of_its_heading(tmp_path):
    (tmp_path / "a.txt").write_text(
        f"Passage 1: Bees hum.\n{FIRST}\nPassage 2: Owls hoot.\n{SECOND}"
    )
    assert [q.passage for q in read_questions(tmp_path / "a.txt")] == ["Bees hum.", "Owls hoot."]


def test_word_with_a_list_style_and_a_hyphen_that_does_not_break(tmp_path):
    document = docx.Document()
    document.add_paragraph("Circle the best answer.")
    document.add_paragraph("Which is warm", style="List Number").add_run()._r.append(
        parse_xml(f"<w:noBreakHyphen {nsdecls('w')}/>")
    )
    document.paragraphs[-1].add_run("blooded?\nA. an owl\nB. a cod")
    document.save(tmp_path / "a.docx")
    assert read_questions(tmp_path / "a.docx")[0].question == "Which is warm-blooded?"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f"{FIRST}2. Describe a hive.\n{SECOND.replace('2', '3')}Answers\n1. B\n2. Any\n3. A", 5),
        ("What do bees make?{~silk=honey~ink}\n\nName one.{=bee}\n\nWho hoots?{=an owl~a cod}", 3),
    ],
)
def test_other_types_of_question_are_left_out_aloud(tmp_path, text, line):
    with pytest.warns(UserWarning, match=f"left out: line {line}"):
        assert read(tmp_path, text) == TWO


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FIRST.replace("B.", "D."), "line 1: option B is missing"),
        (f"{FIRST}{SECOND}Answers\n1. B\n3. A", "line 10: the number 3 stands 1 times in the key"),
        (f"{FIRST}{SECOND}Answers\n1. B\n2. C", "line 5: the answer 'C' matches no option"),
        ("1. Which?\n*A. a\n*B. b", "only one right one"),
        ("Which? {=a ~b}\nAnd? {=a ~b}", "line 1: .* a blank line after it"),
    ],
)
def test_faults_name_their_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_gift_escapes_blanks_and_truths(tmp_path):
    text = "Then 1 + 1 {~\\= 3 =\\= 2} holds\\: \\{ok\\}.\n\nThe Sun is cold.{FALSE#no}"
    assert read(tmp_path, text, "a.gift") == [
        ("Then 1 + 1 _____ holds: {ok}.", ("= 3", "= 2"), 1),
        ("The Sun is cold.", ("True", "False"), 1),
    ]


def test_word_with_automatic_numbers_and_a_table_for_its_key(tmp_path):
    document, w = docx.Document(), nsdecls("w")
    levels = "".join(
        f'<w:lvl w:ilvl="{k}"><w:start w:val="1"/><w:numFmt w:val="{form}"/></w:lvl>'
        for k, form in enumerate(["decimal", "lowerLetter"])
    )
    lists = document.part.numbering_part.element
    lists.insert(0, parse_xml(f'<w:abstractNum {w} w:abstractNumId="90">{levels}</w:abstractNum>'))
    lists.append(parse_xml(f'<w:num {w} w:numId="90"><w:abstractNumId w:val="90"/></w:num>'))
    for stem, options, _ in TWO:
        for level, text in [(0, stem), *((1, option) for option in options)]:
            place = f'<w:numPr {w}><w:ilvl w:val="{level}"/><w:numId w:val="90"/></w:numPr>'
            document.add_paragraph(text)._p.get_or_add_pPr().append(parse_xml(place))
    document.add_heading("Answer key")
    for row, texts in zip(document.add_table(2, 2).rows, ["1B", "2A"], strict=True):
        row.cells[0].text, row.cells[1].text = texts
    document.save(tmp_path / "a.docx")
    assert [(q.question, q.options, q.answer) for q in read_questions(tmp_path / "a.docx")] == TWO

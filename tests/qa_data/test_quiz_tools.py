"""Quizzes in Moodle's GIFT and for text2qti."""

from pathlib import Path

import pytest

from qa_data import InputError, read_questions
from tests.qa_data.test_exams import read

CASES = Path(__file__).parents[1] / "cases"


def case(name):
    return [(q.question, q.options, q.answer) for q in read_questions(CASES / name)]


def test_a_numerical_question_is_left_out():
    with pytest.warns(UserWarning, match="left out: line 3"):
        assert case("numerical_catch_all.gift") == [
            ("Which of these is a metal?", ("tin", "glass"), 0),
            ("Which of these floats?", ("lead", "cork"), 1),
        ]


def test_options_with_a_format_of_their_own():
    assert case("html_options.gift") == [
        ("Which of these conducts well?", ("copper", "dry wood"), 0)
    ]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("[html]<p>Which?</p>{=<p>a&lt;b</p>#<p>Yes</p> ~[plain]<p>x</p>}", ("a<b", "<p>x</p>")),
        ("[html]<p>Which?{=tin ~%-50%[moodle]<i>lead</i>}</p>", ("tin", "lead")),
        ('Which?{=<span class\\="a">tin</span> ~it&#39;s lead}', ("tin", "it's lead")),
        ("Which?{=<b> ~List<T> ~a<b or c>d ~<br>}", ("<b>", "List<T>", "a<b or c>d", "<br>")),
        (
            "[markdown]**Which**?{=`<b>` ~*lead* ~2 * 3 ~List<T>}",
            ("<b>", "lead", "2 * 3", "List<T>"),
        ),
        ("[markdown]Which?{=2*3*4 ~__init__ ~$a_1 *b*$}", ("2*3*4", "__init__", "$a_1 *b*$")),
        ("Which?{\n=x = 2 #As 1+1=2\n~x=3\n}", ("x = 2", "x=3")),
        ("Which?{\n= tin ~ oak\n~ ash\n}", ("tin", "oak", "ash")),
        ("::Which?::{=tin ~oak} // easy", ("tin", "oak")),
        ("Which?{1:MULTICHOICE:=tin~oak}", ("tin", "oak")),
        ("Which?{ // easy\n=tin ~oak}", ("tin", "oak")),
        ("[plain]Which?{=<b>x</b> ~&amp; ~a [html] mark}", ("<b>x</b>", "&amp;", "a [html] mark")),
    ],
)
def test_gift_is_read_as_it_is_shown(text, options, tmp_path):
    assert read(tmp_path, text, "a.gift") == [("Which?", options, 0)]


def test_a_first_option_needs_no_sign(tmp_path):
    assert read(tmp_path, "Which?{tin ~zinc =oak}", "a.gift") == [
        ("Which?", ("tin", "zinc", "oak"), 2)
    ]


def test_moodles_export_is_known_whatever_its_questions_look_like(tmp_path):
    text = (
        "// question: 0  name: Switch category to top\n$CATEGORY: top\n\n"
        "// question: 7  name: Legs\n::Legs::[html]How many legs?{#10:0~#No}\n\n"
        '::Flags::[html]Which flag?{\n\t=<img src\\="a.png">\n\t~<img src\\="b.png">\n}\n\n'
        "::Metals::Which hold?\nA. Tin melts.\nB. Tin floats.\n"
        "{\n\t=the first\n\t~both\n\t####Hot.\n}\n"
    )
    with pytest.warns(UserWarning, match="left out: lines 5, 7"):
        assert read(tmp_path, text) == [
            ("Which hold? A. Tin melts. B. Tin floats.", ("the first", "both"), 0)
        ]


@pytest.mark.filterwarnings("error")
def test_feedback_joins_nothing():
    assert case("feedback_dots.txt") == [
        ("Which knot makes a fixed loop?", ("reef knot", "bowline", "clove hitch"), 1),
        ("What pulls the tides?", ("wind", "the Moon"), 1),
    ]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "text",
    [
        "1. Who hoots?\n... Think of the night.\na) a cod\n*b) an owl",
        "1. Who hoots?\n+ Right.\na) a cod\n*b) an owl",
        "1. Who hoots?\n-   it is the owl\na) a cod\n*b) an owl",
        "1. Who\n   hoots?\n! An owl.\n\n  a) is a fish.\na) a cod\n*b) an\n   owl",
        "1. Who hoots?\na) a cod\n\n... No.\n    Answer: b\n\n    2. Fish are mute.\n*b) an owl",
        "1. Who hoots?\na) a cod\n... No, it\nis mute.\n*b) an owl\n\u2026 Yes,\n    at night.",
        "1. Who hoots?\n  a) a cod\n  ... No.\n  *b) an owl\n      ... Yes.",
        "1. Who hoots?\na) a cod\n... No.\nb) an owl\n... Yes.\nAnswer: b",
        "1. Who hoots? <!-- b -->\na) a cod\n*b) an owl <!-- the key -->",
        "1. Who **hoots**?\na) a `cod`\n*b) *an owl*",
        "7. Who hoots?\na) a cod\n*a) an owl",
        "1. Who hoots?\nz) a cod\n*a) an owl",
        "1. Who hoots?\na) a cod\n*b) an\n\n    owl",
        "Points: 2\n1. Who hoots?\na) a cod\n*b) an owl\nCOMMENT\n2. Old?\na) x\nEND_COMMENT",
        "1. Who hoots?\n[ ] a cod\n[*] an owl",
        "Points: 2\n1. Who hoots?\na) a cod   *b) an owl",
        "Points: 2\n1. Who hoots?\na) a cod\n*b) an owl\n   Explanation: cod are mute.",
        "1. Who hoots?\n  a) a cod\n*b) an owl",
        "Title: Night\n1. Who hoots?\na) a cod\n*b) an owl\n\n   Part II",
        "1. Who hoots?\na) a cod\n% Too easy.\n*b) an owl",
        "Quiz title: Night\nshuffle answers: true\nGROUP\npick: 1\nTitle: Owls\n1. Who hoots?\n"
        "% too easy\na) a cod\n*b) an owl\nEND_GROUP\nCOMMENT\n2. Old?\n*a) x\nb) y\nEND_COMMENT",
    ],
)
def test_what_a_student_does_not_see_is_not_read(text, tmp_path):
    assert read(tmp_path, text) == [("Who hoots?", ("a cod", "an owl"), 1)]


@pytest.mark.parametrize(
    "stem",
    [
        "Who does these?\n- Hoots\n- Flies",
        "Who does this?\n   - Hoots",
        "Fill in the blank.\n... hoots at night.",
        "Who says this:\n- Tu-whit!",
        "Add up\n12\n+ 7\n- 3",
        "Who ate 5\n% of the mice?",
    ],
)
def test_the_same_signs_in_another_exam_are_kept(stem, tmp_path):
    [(question, _, _)] = read(tmp_path, f"1. {stem}\na) a cod\n*b) an owl")
    assert question == " ".join(stem.split())


@pytest.mark.parametrize("line", ["... hoots at night", "- Tu-whit!"])
def test_a_line_that_may_be_feedback_is_refused_and_both_cures_work(line, tmp_path):
    text = "1. Who says this?\n{}\na) a cod\n*b) an owl"
    with pytest.raises(InputError, match=r'line 2: .* indent it; .* "Quiz title:'):
        read(tmp_path, text.format(line))
    assert read(tmp_path, text.format(f"   {line}"))[0][0] == f"Who says this? {line}"
    assert read(tmp_path, "Quiz title: Birds\n" + text.format(line))[0][0] == "Who says this?"


def test_lists_and_code_inside_a_question(tmp_path):
    text = "1.  Consider:\n\n    a) `x = 2`\n    b) `x = 3`\n\n    Which holds?\na)  a\n*b) b\n"
    text += "2.  What is this?\n    ```c\n    *p <!-- q -->\n    ```\n*a) code\nb)  prose"
    assert read(tmp_path, text) == [
        ("Consider: a) x = 2 b) x = 3 Which holds?", ("a", "b"), 1),
        ("What is this? *p <!-- q -->", ("code", "prose"), 0),
    ]


def test_stars_inside_the_right_option_of_a_plain_exam_are_kept(tmp_path):
    assert read(tmp_path, "1. Which?\n*a) char*\nb) __x__") == [("Which?", ("char*", "__x__"), 0)]


@pytest.mark.parametrize(
    "other",
    [
        "2. Which?\n*a) ![an owl](a.png)\nb) ![](b.png){width=2em}",
        "2. ![](a.png)\n*a) an owl\nb) a cod",
        "2. Which?\n[*] tin\n[*] zinc\n[ ] oak",
        '```{.python .run}\nprint(f"""\n2. What is {x}?\n*a) {x}\nb) 0\n""")\n```',
    ],
)
def test_pictures_and_programs_are_left_out_aloud(other, tmp_path):
    with pytest.warns(UserWarning, match="left out: line 4"):
        assert len(read(tmp_path, f"1. Who hoots?\na) a cod\n*b) an owl\n{other}")) == 1


def test_a_gift_question_that_is_only_a_picture_is_left_out(tmp_path):
    text = 'Which?{=tin ~oak}\n\n::Bee::[html]<p><img src\\="a.png"></p>{=a bee ~a wasp}'
    with pytest.warns(UserWarning, match="left out: line 3"):
        assert read(tmp_path, text, "a.gift") == [("Which?", ("tin", "oak"), 0)]


def test_a_text_region_is_a_passage_unless_it_is_an_instruction(tmp_path):
    regions = ["Text title: Owls\nText: Owls *hoot*.\n", "", "Text: Answer the rest alone.\n"]
    text = "".join(f"{region}1. Who hoots?\na) a cod\n*b) an owl\n" for region in regions)
    (tmp_path / "a.txt").write_text(text)
    passages = [question.passage for question in read_questions(tmp_path / "a.txt")]
    assert passages == ["Owls hoot.", "Owls hoot.", None]

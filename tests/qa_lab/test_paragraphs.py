import pytest

from qa_data import Question
from qa_lab.multiple_choice.paragraphs import surroundings
from qa_lab.reports import Evidence
from retrieval import Index, build_index

BOOK = """# Bees

Bees live in hives. They make honey. Bears like it.

There are two kinds:

Workers fly out.

# Wasps

Wasps sting. They make paper. Nobody likes it.
"""


def piece(text, whole, source="passage", section=None):
    start = whole.index(text)
    return Evidence(text, source, section, None, start, start + len(text))


def in_passage(passage, text):
    asked = Question(id="q", passage=passage, question="Who?", options=("a", "b"))
    return surroundings(asked, [e := piece(text, passage)], None).get(e)


@pytest.mark.parametrize(
    ("passage", "expected"),
    [
        (
            "Rain fell.\n\nAl sat\ndown. Bo ran. Cy hid.\n \nThe end.",
            ("Al sat\ndown. ", " Cy hid."),
        ),
        ("A title\n\nRain fell.\n\nBo ran.\n\nCy hid.\n\nThe end.", ("Rain fell.\n", "\nCy hid.")),
        ("Bo ran.\n", None),
    ],
)
def test_a_passage_is_divided_at_blank_lines(passage, expected):
    assert in_passage(passage, "Bo ran.") == expected


def test_a_long_paragraph_is_cut_between_words():
    before, after = in_passage("elephant " * 900 + "Bo ran." + " antelope" * 900, "Bo ran.")
    assert (set(before.split()), set(after.split())) == ({"…", "elephant"}, {"antelope", "…"})
    assert 600 < len(before) < 710 and 600 < len(after) < 710


def test_retrieved_evidence_opens_into_its_own_section(tmp_path):
    (tmp_path / "book.md").write_text(BOOK)
    build_index(tmp_path / "book.md", tmp_path / "i")
    index = Index(tmp_path / "i")
    [bees], [wasps] = index.search(["hives", "sting"], 1)
    pieces = [
        piece(text, section.text, section.source, section.title)
        for text, section in [
            ("They make honey.", bees),
            ("Wasps sting. They make paper.", wasps),
            ("There are two kinds:", bees),
        ]
    ]
    gone = piece("They make wax.", "They make wax.", bees.source, bees.title)
    asked = Question(id="q", question="Who?", options=("a", "b"))
    assert surroundings(asked, [*pieces, gone], index) == {
        pieces[0]: ("Bees live in hives. ", " Bears like it."),
        pieces[1]: ("", " Nobody likes it."),
        pieces[2]: ("Bees live in hives. They make honey. Bears like it.\n", "\nWorkers fly out."),
    }


def test_each_copy_of_a_repeated_sentence_opens_into_its_own_section(tmp_path):
    (tmp_path / "book.md").write_text(f"{BOOK}\n# Summary\n\nIn short. They make honey. The end.\n")
    build_index(tmp_path / "book.md", tmp_path / "i")
    index = Index(tmp_path / "i")
    sections = [hits[0] for hits in index.search(["hives", "short"], 1)]
    pieces = [piece("They make honey.", s.text, s.source, s.title) for s in sections]
    found = surroundings(Question(id="q", question="Who?", options=("a", "b")), pieces, index)
    assert [found[e].after for e in pieces] == [" Bears like it.", " The end."]

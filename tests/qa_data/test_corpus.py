import bz2
import gzip
import lzma
import shutil

import pytest
from fpdf import FPDF

from qa_data import InputError
from qa_data.corpus.reading import read_corpus
from qa_data.corpus.sections import sentence_spans

EXPECTED = [("Tides", "The Moon pulls the sea. It rises."), ("Café wind", "Warm air & dust lift.")]
FORMS = {
    "a.txt": "Tides\n\nThe Moon pulls\nthe sea. It rises.\n\nCafé wind\n---\nWarm air & dust lift.",
    "a.md": "---\ntitle: x\n---\n# Tides\nThe **Moon** pulls\nthe [sea](u). It rises.\n\n"
    "Café wind\n---\nWarm air & dust lift.\n",
    "a.html": "<title>T</title><nav><h2>Menu</h2></nav><h1>Tides</h1><p>The <b>Moon</b> pulls\n"
    "the sea.<br>It rises.<script>x<y</script><h2>Caf&eacute; wind</h2>Warm air &amp; dust lift.",
    "a.jsonl": '{"id": 1, "title": "Tides", "contents": "The Moon pulls the sea. It rises."}\n\n'
    '{"_id": "b", "title": "Café wind", "text": "Warm air & dust lift."}',
    "a.clean": "Tides \t The Moon pulls\tthe sea.  It rises.\nCafé  wind\tWarm air & dust lift.\n",
    "wiki_00": '<doc id="1" url="u" title="Tides">\nTides\n\nThe [[Luna|Moon]] pulls formula_1 the '
    'sea.<ref name="x"></ref> It rises.\n</doc>\n<doc id="2" url="u" title="Café wind">\n'
    "Café wind\nWarm air &amp; dust lift.\n</doc>\n",
}


def read(path, kind="auto"):
    failures = []
    return [section for _, section in read_corpus([path], kind, failures)], failures


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize(
    ("suffix", "pack"),
    [
        ("", str.encode),
        ("", lambda text: text.replace("\n", "\r\n").encode("utf-16")),
        (".gz", lambda text: gzip.compress(text.encode("utf-8-sig"))),
        (".bz2", lambda text: bz2.compress(text.encode())),
        (".xz", lambda text: lzma.compress(text.encode())),
    ],
)
def test_every_form_gives_the_same_sections(name, suffix, pack, tmp_path):
    (tmp_path / (name + suffix)).write_bytes(pack(FORMS[name]))
    sections, failures = read(tmp_path)
    assert ([section[:2] for section in sections], failures) == (EXPECTED, [])


@pytest.mark.parametrize("kind", ["zip", "xztar"])
def test_archives_are_read_in_place(kind, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "a.md").write_text(FORMS["a.md"], "utf-8")
    (tmp_path / "docs" / ".hidden.txt").write_text("Never read.")
    shutil.make_archive(tmp_path / "out" / "docs", kind, tmp_path / "docs")
    assert [section[:2] for section in read(tmp_path / "out")[0]] == EXPECTED


def test_a_sentence_a_line_is_recognised_and_can_be_overruled(tmp_path):
    (tmp_path / "a.txt").write_text("".join(f"Fact {k} is true.\n" for k in range(300)))
    assert [s.text for s in read(tmp_path)[0]] == [f"Fact {k} is true." for k in range(300)]
    assert len(read(tmp_path, "text")[0]) == 1


def test_long_text_is_cut_between_sentences_and_nothing_is_lost(tmp_path):
    text = " ".join(f"Sentence {k} goes here." for k in range(5000))
    (tmp_path / "a.txt").write_text(text)
    pieces = [section.text for section in read(tmp_path)[0]]
    assert " ".join(pieces) == text
    assert all(len(piece) <= 30_000 and piece.endswith("here.") for piece in pieces)


def test_sentences():
    text = 'Dr. J. Watt measured 3.5 m, e.g. Steam. "Why?" It rose\nA list'
    found = [text[a:b] for a, b in sentence_spans(text)]
    assert found == ["Dr. J. Watt measured 3.5 m, e.g. Steam.", '"Why?"', "It rose", "A list"]


def pdf(path, pages, password=None):
    document = FPDF()
    document.set_font("helvetica")
    for number, lines in enumerate(pages, 1):
        document.add_page()
        if number == 2:
            document.start_section("Roots")
        for row, line in enumerate([f"Plant Life, {number}", *lines, str(number)] if lines else []):
            document.text(20, 20 + 6 * row, line)
    if password:
        document.set_encryption("owner", password)
    document.output(path)


PAGES = [
    ["Green leaves make sugar by photo-", "synthesis. A well-fed plant is a well-", "fed one, and"],
    ["it grows tall. Roots take up water."],
    [],
    ["Seeds travel on the wind."],
]


def test_pdf_loses_its_running_heads_and_hyphens_and_keeps_its_pages(tmp_path):
    pdf(tmp_path / "a.pdf", PAGES)
    with pytest.warns(UserWarning, match="perhaps scanned: 3"):
        sections, _ = read(tmp_path)
    first = "Green leaves make sugar by photosynthesis. A well-fed plant is a well-fed one, and"
    assert [section[:3] for section in sections if section.text] == [
        ("", f"{first} it grows tall.", 1),
        ("Roots", "Roots take up water.", 2),
        ("Roots", "Seeds travel on the wind.", 4),
    ]


def test_each_bad_file_is_named_with_its_cause(tmp_path):
    pdf(tmp_path / "a.pdf", [[]])
    pdf(tmp_path / "b.pdf", PAGES, password="secret")
    bad = {
        "c.pdf": b"%PDF-1.4 cut",
        "d.pptx": b"PK",
        "e": b"ab\x01\x02\0\0",
        "f.jsonl": b'{"contents": "Fine."}\n{"id": 2}',
        "g": b'<doc id="1" url="u" title="T">\ntext',
        "h.zip": b"PK cut",
    }
    for name, content in bad.items():
        (tmp_path / name).write_bytes(content)
    sections, failures = read(tmp_path)
    causes = [
        "scan",
        "encrypted",
        "damaged",
        "no known kind",
        "not text",
        "line 2",
        "ends inside",
        "damaged",
    ]
    for failure, name, cause in zip(failures, ["a.pdf", "b.pdf", *bad], causes, strict=True):
        assert str(tmp_path / name) in failure
        assert cause in failure
    assert [section.text for section in sections] == ["Fine."]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.md", "The <title> tag.\n# B\nKept.", [("", "The <title> tag."), ("B", "Kept.")]),
        ("a.html", "<button>Menu<h1>A</h1><h2>B</h2>Kept.", [("", "Menu"), ("A: B", "Kept.")]),
        ("a.txt", "Cre\u0300me, mag\u00adnet, \ufb01sh.", [("", "Crème, magnet, fish.")]),
    ],
)
def test_no_text_is_lost_or_hidden(name, text, expected, tmp_path):
    (tmp_path / name).write_text(text, "utf-8")
    assert [section[:2] for section in read(tmp_path)[0]] == expected


def test_facts_at_a_pages_edge_are_not_running_heads(tmp_path):
    pdf(tmp_path / "a.pdf", [[f"It melts at {degrees}."] for degrees in (1538, 1085, 64)])
    assert [s.text for s in read(tmp_path)[0]] == [f"It melts at {k}." for k in (1538, 1085, 64)]


def test_linked_folders_are_read_once(tmp_path):
    for name in ("docs", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "elsewhere" / "a.txt").write_text("Found.")
    (tmp_path / "docs" / "link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere" / "back").symlink_to(tmp_path / "docs")
    assert [section.text for section in read(tmp_path / "docs")[0]] == ["Found."]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", '--- \ntitle: x \n--- \n# Tides\nThe "sea" rises.'),
        ("a.json", '[\n {"title": "Tides",\n  "text": "The \\"sea\\" rises."}\n]'),
        ("a.tsv", ' Title \t Text \t\nTides\tThe "sea" rises.\t'),
        ("a.tsv", 'Tides\t"The ""sea"" rises."'),
        ("a.tsv", '"Tides"\t"The ""sea""\nrises."'),
        ("a.tsv", '"title"\t"text"\n"Tides"\t"The ""sea"" rises."'),
    ],
)
def test_files_as_editors_and_spreadsheets_save_them(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    assert read(tmp_path) == ([("Tides", 'The "sea" rises.', None, None)], [])


def test_a_table_of_titles_without_tabs_is_refused(tmp_path):
    (tmp_path / "a.tsv").write_text("title;text\nTides;The sea rises.")
    sections, [failure] = read(tmp_path)
    assert not sections
    assert "save it with tabs" in failure


def test_a_document_in_another_encoding_stops_the_reading(tmp_path):
    (tmp_path / "program").write_bytes(b"\x7fELF\0\xff")
    (tmp_path / "towns.txt").write_text("Rain fell.\n\nIt fell on Malmö too.\n", "cp1252")
    with pytest.raises(InputError, match=r"towns.txt, line 3: .* --encoding"):
        list(read_corpus([tmp_path], "auto", failures := []))
    assert "program" in failures[0]

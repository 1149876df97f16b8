"""What typesetting does to a document's words, and how it is undone."""

import zipfile
from pathlib import Path

import pytest
from fpdf import FPDF

from qa_data.corpus import read_corpus, sentence_spans
from qa_data.corpus.cut_words import mender
from qa_data.datasets.quizbowl import without_noise


def texts(path):
    failures = []
    found = [section.text for _, section in read_corpus([path], "auto", failures)]
    return failures or found


@pytest.mark.parametrize(
    ("cut", "elsewhere", "whole"),
    [
        ("well-\nknown", "", "well-known"),
        ("Anglo\ufffe Saxon", "", "Anglo-Saxon"),
        ("rain\ufffe forest", "", "rainforest"),
        ("chloro\ufffe plast", "", "chloroplast"),
        ("sea\ufffe wall", "a seawall", "seawall"),
        ("co\ufffe operate", "they co-operate", "co-operate"),
        ("10\ufffe year", "", "10-year"),
    ],
)
def test_words_cut_at_a_line_end(cut, elsewhere, whole):
    assert mender([cut, elsewhere])(cut) == whole


@pytest.mark.parametrize("form", ["pdf", "html", "md"])
def test_powers_stay_and_footnote_marks_go(tmp_path, form):
    html = "The staff poured 10<sup>-3</sup> m<sup>3</sup> of granite.<sup>12</sup> It set in 1984."
    if form == "pdf":
        pdf = FPDF()
        pdf.add_page()
        pdf.write_html(html)
        pdf.output(tmp_path / "a.pdf")
    else:
        (tmp_path / f"a.{form}").write_text(html)
    assert texts(tmp_path) == ["The staff poured 10^-3 m^3 of granite. It set in 1984."]


def test_heads_that_differ_on_left_and_right_pages(tmp_path):
    pdf, bodies = (
        FPDF(),
        [f"The {name} lives in the river." for name in ("eel", "cod", "ray", "dab")],
    )
    pdf.set_font("times")
    for k, body in enumerate(bodies):
        pdf.add_page()
        pdf.multi_cell(0, text=f"{['Fish of Wennet', 'Chapter One'][k % 2]}\n{body}\nPage {k + 7}")
    pdf.output(tmp_path / "a.pdf")
    assert texts(tmp_path) == bodies


@pytest.mark.parametrize("mark", ["[1]", "[note 2][3]", "\u00b9\u00b2", "4", "[^a]", "*"])
def test_a_footnote_mark_does_not_hide_a_full_stop(mark):
    assert len(sentence_spans(f"It was granite.{mark} Version 2.5 Beta came later.")) == 2


def test_a_word_cut_around_a_footnote_a_page_number_and_a_head(tmp_path):
    pdf = FPDF()
    pdf.set_font("times")
    for page in ("Bees do the polli-\n1 See Smith.\nii", "Chapter 2\nnation of trees.\niii"):
        pdf.add_page()
        pdf.multi_cell(0, text=page)
    pdf.output(tmp_path / "a.pdf")
    assert "Bees do the pollination of trees." in texts(tmp_path)[0]


def test_named_columns_below_a_title_with_a_line_break_in_a_cell(tmp_path):
    (tmp_path / "a.tsv").write_text('Export\nid\ttext\ttitle\n1\t"Bees ""hum"".\nThey fly."\tBee\n')
    assert texts(tmp_path) == ['Bees "hum".\nThey fly.']


def test_terms_stay_with_their_definitions(tmp_path):
    html = (
        "<dl><dt>Tarn<dt><b>Lochan:</b></dt>\n<dd><p>A lake.</p><dd>Small.<dt>Fell</dl><p>End.</p>"
    )
    (tmp_path / "a.html").write_text(html)
    assert texts(tmp_path) == ["Tarn, Lochan: A lake.\nSmall.\nFell\nEnd."]


def test_books_that_cannot_be_read(tmp_path):
    whole = (Path(__file__).parents[1] / "cases/book.epub").read_bytes()
    for name in ("a.epub", "a.docx"):
        (tmp_path / name).write_bytes(whole[:900])
        assert "damaged" in texts(tmp_path / name)[0]
    (tmp_path / "a.epub").write_bytes(whole)
    with zipfile.ZipFile(tmp_path / "a.epub", "a") as book:
        book.writestr("META-INF/encryption.xml", '<e><CipherReference URI="EPUB/c1.xhtml"/></e>')
    assert "DRM" in texts(tmp_path / "a.epub")[0]


def test_pronunciation_guides_go_and_other_brackets_stay():
    for guide in ("(GUR-tuh)", "[GUR-tuh]", "[[yo-HAHN GUR-tuh]]", "(pronounced gerta)"):
        assert without_noise(f"Goethe {guide} wrote").split() == ["Goethe", "wrote"]
    for text in (
        "drugs (anti-HIV)",
        "rays (X-ray)",
        "acid (DNA)",
        "a pact (US-led)",
        "(so-called)",
    ):
        assert without_noise(text) == text


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ('8&nbsp;<font face="Symbol">m</font>m', "8 \u03bcm"),
        ("8<span style='font-family:Symbol'>&nbsp;m</span>m", "8 \u03bcm"),
        ("8 <span style='font-family: Arial, Segoe UI Symbol'>m</span>m", "8 mm"),
    ],
)
def test_the_symbol_font_in_a_page(tmp_path, typed, shown):
    (tmp_path / "a.html").write_text(f"<p>A yeast cell is {typed} wide.</p>")
    assert texts(tmp_path) == [f"A yeast cell is {shown} wide."]


@pytest.mark.parametrize("form", ["html", "txt"])
def test_private_codes_of_the_symbol_font_become_signs_but_a_bullet_stays(tmp_path, form):
    (tmp_path / f"a.{form}").write_text("\uf06d Cells of 8 \uf06dm bud at \uf0b3 10.", "utf-8")
    assert texts(tmp_path) == ["\uf06d Cells of 8 \u03bcm bud at \u2265 10."]

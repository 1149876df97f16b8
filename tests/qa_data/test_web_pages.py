"""HTML and Markdown, as sites and editors write them."""

import zipfile

import pytest
from latex2mathml.converter import convert

from qa_data.corpus import read_corpus
from qa_data.files import EncodingError, decoding
from qa_data.files.html_text import without_tags
from qa_data.files.notation import UNREAD_FORMULA


def read(folder, name, text, encoding="utf-8"):
    (folder / name).write_text(text, encoding)
    return "\n".join(section.text for _, section in read_corpus([folder], "auto", []))


@pytest.mark.parametrize("name", ["a.html", "a.md"])
@pytest.mark.parametrize(
    ("tex", "expected"),
    [
        (r"2\frac{1}{2}", "2 1/2"),
        (r"\frac{a+b}{2c}", "(a+b)/(2c)"),
        (r"\frac{1}{2}x", "1/2 x"),
        (r"x^{2}y", "x^2 y"),
        (r"10^{-3}", "10^\u22123"),
        (r"H_2O", "H2O"),
        (r"\sqrt{x+1}", "\u221a(x+1)"),
        (r"\sqrt[3]{8}", "8^(1/3)"),
        (r"\binom{5}{2}", "(5 2)"),
        (r"\log_2 8", "log2 8"),
        (r"a_{n+1}", "a_(n+1)"),
    ],
)
def test_mathml(tmp_path, name, tex, expected):
    assert read(tmp_path, name, f"It is {convert(tex)} here.") == f"It is {expected} here."


MATH = (
    "<math><semantics>\n<msup> <mn>4</mn> <mn>2</mn> </msup>\n"
    '<annotation encoding="application/x-tex">4^{2}</annotation></semantics></math>'
)
SOURCE = '<script type="math/tex">4^2</script>'
DRAWN = {
    "KaTeX": f'<span class="katex"><span class="katex-mathml">{MATH}</span>'
    '<span class="katex-html" aria-hidden="true">42</span></span>',
    "MathJax 2": '<span class="MathJax_Preview">4^2</span><span class="MathJax" '
    'data-mathml="<math><mspace/></math>"><nobr aria-hidden="true">42</nobr>'
    f'<span class="MJX_Assistive_MathML">{MATH}</span></span>{SOURCE}',
    "MathJax 2, not run": SOURCE,
    "MathJax 3": '<mjx-container><mjx-math aria-hidden="true">42</mjx-math>'
    f"<mjx-assistive-mml>{MATH}</mjx-assistive-mml></mjx-container>",
    "MathJax 4": '<mjx-container><mjx-math data-latex="4^2">42</mjx-math></mjx-container>',
    "KaTeX, no MathML": '4<span class="msupsub"><span class="vlist-t">2</span></span>',
    "Google Docs": '<style>.c1{color:red;vertical-align:super}</style>4<span class="c1">2</span>',
    "MediaWiki": f'<span style="display: none;">{MATH}</span><img aria-hidden="true" alt="4^2">',
    "EPUB": "<m:math><m:msup><m:mn>4</m:mn><m:mn>2</m:mn></m:msup></m:math>",
}


@pytest.mark.parametrize("tool", DRAWN)
def test_a_formula_is_read_once(tmp_path, tool):
    assert read(tmp_path, "a.html", f"<p>It is {DRAWN[tool]} m.</p>") == "It is 4^2 m."


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.html", "Add 2<sup>1</sup>&frasl;<sub>2</sub> cups.", "Add 2 1/2 cups."),
        ("a.xhtml", '<title/><script src="a"/>A<span epub:type="pagebreak"/> b.', "A b."),
        ("a.html", 'A<a role="doc-noteref">1</a> b<sup><a href="#">2</a></sup>.', "A b."),
        ("a.html", "<h1>Open<p>Text.</p></body></html>Late.", "Text.\nLate."),
        ("a.html", "<nav><svg><title>A</title></svg><button>B</button></nav>C", "C"),
        ("a.html", "<font>a " * 3000, "a " * 2999 + "a"),
        ("a.md", 'A<br>b <img src="c.png"> <!-- d --> <KBD>e</KBD>', "A b e"),
        ("a.md", "A List<String> or `<b>x</b>`, if a<b.", "A List<String> or <b>x</b>, if a<b."),
        ("a.md", "`<title>` and `<script>` cost <del>5</del> 6.", "<title> and <script> cost 6."),
        ("a.html", "<math><mn>2</mn><mo>&#x2064;</mo><mfrac><mn> 1 </mn><mn>2</mn>", "2 1/2"),
        ("a.html", "<frameset><noframes><p>Text.</p></noframes></frameset>", "Text."),
        ("a.html", "2<sup>n+1</sup> is 100<!-- a --><i></i><sub>2</sub>.", "2^(n+1) is 100_2."),
        ("a.html", "<math><mo>&minus;<!-- minus --></mo><mn>2</mn></math>", "\u22122"),
        ("a.html", '<h1><img src="a"></h1><p>A<a class="headerlink">#</a><script>b', "Ab"),
        ("a.html", "<div><ul><li>a" * 1500 + "<script>b</script>", "a\n" * 1499 + "a"),
        ("a.html", "<table>" + "<tr><td>a<td>b" * 1500, "a b\n" * 1499 + "a b"),
        ("a.html", '2<span class="vlist-t vlist-t2">21</span>', f"2{UNREAD_FORMULA}"),
        ("a.html", '<i style="display: none">7</i>5 <b hidden>not</b><div hidden><p>A', "5\nA"),
        ("a.html", "<body hidden>Text.", "Text."),
        ("a.html", "<p>" + "x<sup>" * 1500 + "</sup>" * 1500, "x\n" * 1499 + "x"),
        ("a.md", "$a*b*c$ is 2*3*4, or **$5** or **$6**.", "$a*b*c$ is 2*3*4, or $5 or $6."),
        ("a.md", "$$\n\\{a\\}\n- b\n$$", r"$$ \{a\} - b $$"),
        ("a.md", "<!-- Open.\n\nText.", "<!-- Open.\nText."),
        (
            "a.md",
            "Use `[^ab]`.[^1]\n\n[^1]: Twice.\n\nTarn\n: A lake.",
            "Use [^ab].\nTwice.\nTarn: A lake.",
        ),
    ],
    ids=range(24),
)
def test_markup_goes_and_text_stays(tmp_path, name, text, expected):
    assert read(tmp_path, name, text) == expected


@pytest.mark.parametrize("given", [None, "cp1252"])
@pytest.mark.parametrize(
    ("head", "encoding"),
    [
        ("<meta charset=latin2>", "iso8859-2"),
        ("<!-- <meta charset=koi8-r> --><meta charset=latin2>", "iso8859-2"),
        ('<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=windows-1250">', "cp1250"),
        ("<?xml version='1.0' encoding='ISO-8859-2'?>", "iso8859-2"),
        ('<meta charset="iso-8859-1">', "utf-8"),
        ('<meta charset="iso-8859-1">', "utf-16"),
    ],
)
def test_a_declared_charset(tmp_path, head, encoding, given):
    with decoding(given):
        assert read(tmp_path, "a.html", f"{head}<p>Łódź", encoding) == "Łódź"


@pytest.mark.parametrize("encoding", ["iso2022_jp_ext", "utf-8"])
def test_a_declared_charset_of_seven_bits(tmp_path, encoding):
    text = "東京 \uff76\uff85"
    assert read(tmp_path, "a.html", f"<meta charset=iso-2022-jp><p>{text}", encoding) == text


def test_a_sign_that_a_charset_of_seven_bits_lacks_is_refused(tmp_path):
    with pytest.raises(EncodingError, match="not text in ISO2022_JP"):
        read(tmp_path, "a.html", "<meta charset=iso-2022-jp><p>\x1b$B-!\x1b(B")


def read_book(folder, chapter, headings="x"):
    items = "".join(
        f'<item id="{k}" href="a%20b.html#{k}" media-type="text/html"/><itemref idref="{k}"/>'
        for k in headings
    )
    with zipfile.ZipFile(folder / "a.epub", "w") as book:
        book.writestr("META-INF/container.xml", '<c><rootfile full-path="a.opf"/></c>')
        book.writestr("a.opf", f"<p>{items}</p>")
        book.writestr("a b.html", chapter)
    return [section.text for _, section in read_corpus([folder], "auto", [])]


def test_a_chapter_that_the_spine_lists_by_its_headings_is_read_once(tmp_path):
    assert read_book(tmp_path, "<p>Text.", "xy") == ["Text."]


@pytest.mark.parametrize("head", ["<script>//<![CDATA[\nrun()//]]></script>", "<!--<![CDATA[-->"])
def test_character_data_in_a_book_is_text(tmp_path, head):
    chapter = f"{head}<p>If <![CDATA[a<b & c>d]]>, stop.</p>"
    assert read_book(tmp_path, chapter) == ["If a<b & c>d, stop."]


def test_a_short_piece_keeps_its_signs():
    assert without_tags("<p>Is 1 < 2 &amp; a<b?") == "Is 1 < 2 & a<b?"
    assert without_tags("<p>If a<b and c>d</p>") == "If a<b and c>d"


@pytest.mark.parametrize(
    ("settings", "first", "second"),
    [("", 1, 2), ('type="I" start="4"', "IV", "V"), ('style="list-style: lower-alpha"', "a", "b")],
)
def test_a_question_keeps_the_numbers_of_its_list(settings, first, second):
    text = without_tags(f"Which?<ol {settings}><li>Bees<ul><li>fly</ul><li>Cows</ol>")
    assert " ".join(text.split()) == f"Which? {first}. Bees fly {second}. Cows"

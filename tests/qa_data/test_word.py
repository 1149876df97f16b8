"""Word documents, from XML as Word writes it."""

import zipfile
from pathlib import Path

import pytest

from qa_data import InputError, read_questions
from qa_data.corpus import read_corpus
from qa_data.files.notation import UNREAD_FORMULA
from qa_data.files.word import read_paragraphs

CASES = Path(__file__).parents[1] / "cases"
OFFICE = "http://schemas.openxmlformats.org"
NAMES = (
    f'xmlns:w="{OFFICE}/wordprocessingml/2006/main" xmlns:m="{OFFICE}/officeDocument/2006/math" '
    f'xmlns:mc="{OFFICE}/markup-compatibility/2006"'
)


def links(**targets):
    each = "".join(
        f'<Relationship Id="{kind}" Type="{OFFICE}/officeDocument/2006/relationships/{kind}" '
        f'Target="{target}"/>'
        for kind, target in targets.items()
    )
    return f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{each}</Relationships>'


def read(folder, body, styles="", lists=""):
    with zipfile.ZipFile(folder / "a.docx", "w") as file:
        file.writestr("_rels/.rels", links(officeDocument="word/document.xml"))
        parts = links(styles="styles.xml", numbering="/word/numbering.xml")
        file.writestr("word/_rels/document.xml.rels", parts)
        xml = {"document": f"<w:body>{body}</w:body>", "styles": styles, "numbering": lists}
        for name, inside in xml.items():
            file.writestr(f"word/{name}.xml", f"<w:{name} {NAMES}>{inside}</w:{name}>")
    return [paragraph.text for paragraph in read_paragraphs(folder / "a.docx")]


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(inside, look=""):
    return f"<w:p><w:pPr>{look}</w:pPr>{inside}</w:p>"


def setting(name, value):
    return f'<w:{name} w:val="{value}"/>'


def math(name, look="", **parts):
    inside = "".join(
        f"<m:{part}>{text if '<' in text else f'<m:r><m:t>{text}</m:t></m:r>'}</m:{part}>"
        for part, text in parts.items()
    )
    return f"<m:{name}><m:{name}Pr>{look}</m:{name}Pr>{inside}</m:{name}>"


UP, DOWN = setting("vertAlign", "superscript"), setting("vertAlign", "subscript")
SYMBOL = '<w:rFonts w:ascii="Symbol" w:hAnsi="Symbol"/>'
BOX = f"<w:txbxContent>{paragraph(run('Boxed.'))}</w:txbxContent>"
STYLES = (
    '<w:style w:styleId="Titre1"><w:name w:val="heading 1"/></w:style>'
    '<w:style w:styleId="Note"><w:rPr><w:vanish/></w:rPr></w:style>'
    '<w:style w:styleId="Key"><w:basedOn w:val="Note"/></w:style>'
)


@pytest.mark.parametrize(
    ("inside", "expected"),
    [
        (
            run("8 ") + run("m", SYMBOL) + run("m, 5 ") + run("\uf057", SYMBOL),
            "8 \u03bcm, 5 \u03a9",
        ),
        (run("10") + run("-", UP) + run("3", UP) + run(" CO") + run("2", DOWN), "10^-3 CO2"),
        (run("2") + run("1", UP) + run("/") + run("2", DOWN), "2 1/2"),
        (run("2") + f"<m:oMath>{math('f', num='1', den='2')}</m:oMath>", "2 1/2"),
        (run("10") + run("2 ", UP) + run("cells"), "10^2 cells"),
        (run("5 \u00b3 m", '<w:rFonts w:hAnsi="Symbol"/>'), "5 \u2265 m"),
        (run("m", SYMBOL.replace("Symbol", "SymbolMT")) + run("m"), "\u03bcm"),
        (run("x") + run("2", UP) + run("/4 &lt;b&gt;"), "x^2/4 <b>"),
        (run("a") + run("b", setting("rStyle", "Key")) + run("c", setting("vanish", 0)), "ac"),
        (f"<w:del>{run('a')}</w:del><w:ins>{run('b')}</w:ins>", "b"),
        (run("a", "<w:rPrChange><w:rPr><w:vanish/></w:rPr></w:rPrChange>"), "a"),
        (f"<w:hyperlink>{run('a')}</w:hyperlink><w:r><w:instrText>PAGE</w:instrText></w:r>", "a"),
    ],
)
def test_runs(tmp_path, inside, expected):
    assert read(tmp_path, paragraph(inside), STYLES) == [expected]


def test_tabs_spaces_and_line_breaks_stay_as_typed(tmp_path):
    inside = f"{run('  A. x  B. y')}<w:r><w:tab/><w:br/><w:br/></w:r>{run('C. &amp;lt;')}"
    assert read(tmp_path, paragraph(inside) + paragraph("")) == ["  A. x  B. y\t\n\nC. &lt;", ""]


def field(*instruction, result=None):
    def mark(kind):
        return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'

    parts = (p if "<" in p else f"<w:r><w:instrText>{p}</w:instrText></w:r>" for p in instruction)
    shown = "" if result is None else mark("separate") + result
    return mark("begin") + "".join(parts) + shown + mark("end")


@pytest.mark.parametrize(
    ("inside", "shown"),
    [
        (field(r' SYMBOL 109 \f "Symbol" \s 12 '), "\u03bc"),
        (field("sym", "bol 0x6D ", r"\f Symbol"), "\u03bc"),
        (field(r'SYMBOL 109 \f "Symbol"', result=run("m", SYMBOL)), "\u03bc"),
        (field(r'SYMBOL 109 \f "Symbol"', result=""), "\u03bc"),
        (field(r"SYMBOL 956 \u"), "\u03bc"),
        (field("SYMBOL 181"), "\u00b5"),
        (field(r"SYMBOL 0x82A0 \j"), "\u3042"),
        (field("SYMBOL 150"), "\u2013"),
        (r'<w:fldSimple w:instr="SYMBOL 109 \f Symbol"/>', "\u03bc"),
        (f'<w:fldSimple w:instr="REF unit">{run("k")}</w:fldSimple>', "k"),
        (field("IF ", field("REF a", result=run("big")), ' = big "k" "c"', result=run("k")), "k"),
        (field("HYPERLINK a", result=field("REF a", result=run("k"))), "k"),
        (field("e", r"q \f(1,2)"), UNREAD_FORMULA),
        (field("EQ ", "2", r"\f(1,2)", result=""), UNREAD_FORMULA),
        (field("EQ ", field("SYMBOL 181"), r"\f(1,2)"), UNREAD_FORMULA),
        (field("QUOTE ", f"<m:oMath>{math('f', num='1', den='2')}</m:oMath>", result=""), "1/2"),
        (field("XE ", field("SYMBOL 181"), "<w:r><w:noBreakHyphen/></w:r>"), ""),
        (field(r"SYMBOL 109 \f Symbol\s12"), "\u03bc"),
        (field("SYMBOL 109").replace("<w:r>", f"<w:r><w:rPr>{SYMBOL}</w:rPr>"), "\u03bc"),
        (field("HYPERLINK a", run("k")), "k"),
        ('<w:r><w:fldChar w:fldCharType="begin"/></w:r>', ""),
        ('<w:r><w:fldChar w:fldCharType="end"/></w:r>', ""),
    ],
    ids=range(22),
)
def test_a_field_gives_what_it_prints(tmp_path, inside, shown):
    assert read(tmp_path, paragraph(run("8 ") + inside + run("m"))) == [f"8 {shown}m"]


CHOICES = setting("listEntry", "ice") + setting("listEntry", "steam")


@pytest.mark.parametrize(
    ("control", "expected"),
    [
        (f"<w:checkBox>{setting('default', 0)}<w:checked/></w:checkBox>", "\u2612"),
        (f"<w:checkBox>{setting('default', 1)}{setting('checked', 0)}</w:checkBox>", "\u2610"),
        (f"<w:checkBox>{setting('default', 1)}</w:checkBox>", "\u2612"),
        (f"<w:ddList>{setting('result', 1)}{CHOICES}</w:ddList>", "steam"),
        (f"<w:ddList>{CHOICES}</w:ddList>", "ice"),
        ("<w:ddList/>", ""),
    ],
    ids=range(6),
)
def test_the_fields_of_a_form(tmp_path, control, expected):
    inside = f"<w:r><w:fldChar><w:ffData>{control}</w:ffData></w:fldChar></w:r>"
    assert read(tmp_path, paragraph(inside)) == [expected]


@pytest.mark.parametrize(
    ("equation", "expected"),
    [
        (math("f", num="1", den="2a"), "1/(2a)"),
        (math("phant", '<m:show m:val="off"/>', e="1") + math("phant", e="2"), "2"),
        (math("f", num=math("f", num="1", den="2"), den="3"), "(1/2)/3"),
        (math("sSup", e="2", sup="n+1"), "2^(n+1)"),
        (math("sSup", e=math("d", e="a+b"), sup="2"), "(a+b)^2"),
        (math("d", '<m:begChr m:val="|"/><m:endChr m:val="|"/>', e="x"), "|x|"),
        (math("rad", deg="", e="x+1"), "\u221a(x+1)"),
        (math("rad", deg="3", e="8"), "8^(1/3)"),
        (math("nary", '<m:chr m:val="\u2211"/>', sub="i=1", sup="n", e="i"), "\u2211_(i=1)^n i"),
        (math("func", fName=math("sSub", e="log", sub="2"), e="8"), "log2 8"),
        (math("sSub", e="x", sub="n+1"), "x_(n+1)"),
        (math("f", num="", den=""), ""),
        (math("sSup", e="10", sup=run("3", UP)), "10^3"),
    ],
)
def test_equations(tmp_path, equation, expected):
    assert read(tmp_path, paragraph(f"<m:oMath>{equation}</m:oMath>")) == [expected]


def test_a_text_box_is_read_once(tmp_path):
    both = f"<mc:Choice>{BOX}</mc:Choice><mc:Fallback>{BOX}</mc:Fallback>"
    body = paragraph(f"{run('Text.')}<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>")
    assert read(tmp_path, body) == ["Text.", "Boxed."]


def item(name, depth=0, text="x", look=""):
    place = f"<w:numPr>{setting('ilvl', depth)}{setting('numId', name)}</w:numPr>"
    return paragraph(run(text) if text else "", place + look)


LEVELS = "".join(
    f'<w:lvl w:ilvl="{k}">{setting("start", 1)}{setting("numFmt", form)}</w:lvl>'
    for k, form in enumerate(["decimal", "upperLetter", "lowerRoman", "bullet"])
)
LISTS = (
    f'<w:abstractNum w:abstractNumId="0">{setting("styleLink", "Quiz")}{LEVELS}</w:abstractNum>'
    f'<w:abstractNum w:abstractNumId="1">{setting("numStyleLink", "Quiz")}</w:abstractNum>'
) + "".join(
    f'<w:num w:numId="{name}">{setting("abstractNumId", kind)}{change}</w:num>'
    for name, kind, change in [
        (1, 0, ""),
        (2, 0, ""),
        (3, 0, f'<w:lvlOverride w:ilvl="0">{setting("startOverride", 1)}</w:lvlOverride>'),
        (4, 0, f'<w:lvlOverride w:ilvl="0">{setting("startOverride", 7)}</w:lvlOverride>'),
        (5, 1, ""),
    ]
)


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ([(1,), (1, 1), (1, 1), (1, 2), (1,), (1, 1), (1, 3)], "1) A) B) i) 2) A) x"),
        ([(1,), (0,), (2,), (5,)], "1) x 2) 3)"),
        ([(1, 1), (1,)], "A) 2)"),
        ([(1,), (1,), (3,), (3,), (4,), (4,)], "1) 2) 1) 2) 7) 8)"),
        ([(1,), (1, 0, "", "<w:rPr><w:del/></w:rPr>"), (1,)], "1) 2)"),
        ([(1,), (1, 0, "", "<w:rPr><w:vanish/></w:rPr>"), (1,)], "1) 2)"),
    ],
)
def test_lists_restart_and_continue(tmp_path, items, expected):
    texts = read(tmp_path, "".join(item(*one) for one in items), lists=LISTS)
    assert [text.split()[0] for text in texts] == expected.split()


def test_deleted_marks_join_their_paragraphs_and_deleted_rows_go(tmp_path):
    deleted = "<w:rPr><w:del/></w:rPr>"
    row = f"<w:tr><w:trPr><w:del/></w:trPr><w:tc>{item(1, 0, '')}</w:tc></w:tr>"
    body = item(1, 0, "Bees ", deleted) + item(1, 0, "fly.") + f"<w:tbl>{row}</w:tbl>"
    body += item(1, 0, "Last.", deleted)
    assert read(tmp_path, body, lists=LISTS) == ["1)\tBees fly.", "2)\tLast."]


def test_a_question_with_a_formula_that_is_only_drawn_is_left_out(tmp_path):
    half = '<w:r><w:object><w:OLEObject ProgID="Equation.DSMT4"/></w:object></w:r>'
    lines = [run("Half of 5?"), run("A. 2") + half, run("B. 3"), run("Answer: A")]
    lines += map(run, ["Half of 4?", "A. 2", "B. 3", "Answer: A"])
    read(tmp_path, "".join(map(paragraph, lines)))
    with pytest.warns(UserWarning, match="left out: line 1"):
        assert [q.question for q in read_questions(tmp_path / "a.docx")] == ["Half of 4?"]


def test_a_section_has_its_heading_and_whole_numbers(tmp_path):
    lists = LISTS.replace('"upperLetter"/>', f'"decimal"/>{setting("lvlText", "%1.%2")}')
    body = paragraph(run("Rules"), setting("pStyle", "Titre1")) + item(1) * 2 + item(1, 1)
    assert read(tmp_path, body, STYLES, lists)[-1] == "1)\tx"  # as an exam needs it
    [(_, section)] = read_corpus([tmp_path], "auto", [])
    assert (section.title, section.text) == ("Rules", "1) x\n2) x\n2.1) x")


def test_fractions_in_an_exam():
    found = [(q.options, q.answer) for q in read_questions(CASES / "fractions_exam.docx")]
    assert found == [(("2 1/2", "3"), 0), (("(a+b)/2", "a+b/2"), 0)]


@pytest.mark.parametrize("body", ["<w:p>", "<w:p>" * 5000 + "</w:p>" * 5000], ids=["open", "deep"])
def test_broken_xml_is_refused(tmp_path, body):
    with pytest.raises(InputError, match="damaged"):
        read(tmp_path, body)


@pytest.mark.parametrize(("lift", "shown"), [(8, "10^3 g"), (1, "103 g"), (-8, "103 g")])
def test_a_number_that_is_lifted_by_some_points_is_a_power(tmp_path, lift, shown):
    runs = run("10") + run("3", setting("position", lift)) + run(" g", setting("position", lift))
    assert read(tmp_path, paragraph(runs)) == [shown]

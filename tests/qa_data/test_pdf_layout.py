"""A PDF is read by where its text stands: columns, tables, running heads and accents."""

import textwrap
from itertools import zip_longest
from pathlib import Path

import matplotlib as mpl
import pytest
from fpdf import FPDF

from qa_data.corpus.pdf import read_pdf

CASES = Path(__file__).parents[1] / "cases"
TITLE = "A year on the river Wennet, as the people of its two banks have told it to us"
STORIES = [
    "The ferry leaves the north bank at seven each morning and carries the baker before anyone "
    "else. It comes back at noon with the post, and rests at the jetty until the school lets out.",
    "In winter the river freezes, so the bread goes over on a sledge that two ponies pull. The ice "
    "is tested each day with a pole, and a red flag warns when it has grown thin.",
    "Spring brings the eels, which the miller traps below the weir. He smokes them over alder and "
    "sells them at the fair, where they seldom last until noon.",
]
PLANTS = ["Foxglove", "Yew", "Laurel", "Ragwort"]


def texts(path):
    return [" ".join(section.text.split()) for section in read_pdf(path)]


@pytest.fixture
def read(tmp_path):
    """Draw each page's (x, y, text, size), in points from the top left, and read the pages."""

    def read(*pages, turn=0, shown=0, font=None, paragraphs=False):
        pdf = FPDF(unit="pt", format=(800, 800))
        if font:
            pdf.add_font("other", fname=Path(mpl.get_data_path(), "fonts/ttf", font))
        pdf.set_font("other" if font else "times", size=10)
        for page in pages:
            pdf.add_page()
            with pdf.rotation(turn, 400, 400):
                for x, y, text, *size in page:
                    pdf.set_font_size(*size or [10])
                    pdf.text(x, y, text)
        pdf.output(tmp_path / "a.pdf")
        if shown:
            import pypdfium2

            with pypdfium2.PdfDocument((tmp_path / "a.pdf").read_bytes()) as document:
                for page in document:
                    page.set_rotation(shown)
                document.save(tmp_path / "a.pdf")
        if paragraphs:
            return [section.text.split("\n") for section in read_pdf(tmp_path / "a.pdf")]
        return texts(tmp_path / "a.pdf")

    return read


def columns(stories, by_row, top=130, stagger=0, pitch=155):
    drawn = [
        [
            (60 + pitch * c, top + 12 * k + stagger * c, line)
            for k, line in enumerate(textwrap.wrap(story, 33))
        ]
        for c, story in enumerate(stories)
    ]
    return [cell for group in (zip_longest(*drawn) if by_row else drawn) for cell in group if cell]


@pytest.mark.parametrize(
    ("name", "sentence", "pages"),
    [
        ("two_columns.pdf", " ".join(STORIES[:2]), 1),
        ("accents.pdf", "The café by the Mühle bridge sells buns.", 1),
        ("fact_sheets.pdf", "It is poisonous to sheep.", 3),
    ],
)
def test_cases(name, sentence, pages):
    assert sum(sentence in text for text in texts(CASES / name)) == pages


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("by_row", [True, False])
@pytest.mark.parametrize("stagger", [0, 3, 5])
def test_columns_between_wide_lines(read, count, by_row, stagger):
    last = "These stories were gathered over three summers, and none of them has been shortened."
    page = [(60, 110, TITLE), *columns(STORIES[:count], by_row, stagger=stagger), (60, 225, last)]
    assert read(page) == [" ".join([TITLE, *STORIES[:count], last])]


@pytest.mark.parametrize("by_row", [True, False])
def test_two_bands_of_columns(read, by_row):
    page = [*columns(STORIES[:2], by_row), *columns(STORIES[:0:-1], by_row, top=260)]
    assert read(page) == [" ".join([*STORIES[:2], *STORIES[:0:-1]])]


@pytest.mark.parametrize(("turn", "shown"), [(0, 90), (90, 90), (90, 0), (180, 180), (270, 270)])
def test_turned_pages(read, turn, shown):
    pages = [
        [(60, 40, "River Tales"), *columns(STORIES[k : k + 2], True), (300, 770, f"- {k + 5} -")]
        for k in range(2)
    ]
    assert read(*pages, turn=turn, shown=shown) == [" ".join(STORIES[:2]), " ".join(STORIES[1:])]


@pytest.mark.parametrize(
    "rows",
    [
        [("Metal", "Melts at"), ("iron", "1538"), ("copper", "1085"), ("tin", "232")],
        [(f"the {k} of the river", f"is home to the {k} eel") for k in ("top", "bed", "end")],
        [(f"The {k} is wet.", f"Keep the {k} covered.") for k in ("hay", "straw", "barley")],
        [(f"approx. {k} kg of hay", f"sold in St. Ives at {k} pence") for k in (2, 5, 9)],
        [("Tarn", "a small lake in the hills, which"), ("Fell", "a bare hill. Sheep graze it.")],
    ],
)
def test_a_table_stays_in_its_rows(read, rows):
    page = [
        (60 + 200 * c, 130 + 12 * r, v) for r, row in enumerate(rows) for c, v in enumerate(row)
    ]
    assert read(page) == [" ".join(cell for row in rows for cell in row)]


def test_a_table_with_cells_of_several_lines_stays_in_its_rows(read):
    rows = [STORIES[:2], STORIES[1:], STORIES[::2]]
    page = [cell for k, row in enumerate(rows) for cell in columns(row, False, 130 + 76 * k)]
    assert read(page) == [" ".join(cell for row in rows for cell in row)]


@pytest.mark.parametrize("top", [60, 300, 716])
def test_a_sentence_at_the_same_height_on_every_page_stays(read, top):
    pages = [["Wear gloves.", f"{name} is common.", "It is poisonous to sheep."] for name in PLANTS]
    drawn = [[(60, top + 14 * k, line) for k, line in enumerate(page)] for page in pages]
    assert read(*drawn) == list(map(" ".join, pages))


@pytest.mark.parametrize(
    "lines",
    [
        ["{}", "Where it grows", "{} likes shade."],
        ["Keep all of your sheep and cattle away from", "any field where {} grows."],
    ],
)
def test_a_heading_or_half_a_sentence_that_recurs_near_the_top_stays(read, lines):
    pages = [[line.format(name) for line in lines] for name in PLANTS]
    drawn = [[(60, 40 + 14 * k, line) for k, line in enumerate(page)] for page in pages]
    assert read(*drawn) == list(map(" ".join, pages))


def test_a_phrase_that_recurs_far_from_the_margins_stays(read):
    drawn = [[(60, 280, f"{name} is common."), (60, 300, "Poisonous to sheep")] for name in PLANTS]
    assert read(*drawn) == [f"{name} is common. Poisonous to sheep" for name in PLANTS]


def test_heads_and_feet_go_in_whatever_order_they_are_drawn(read):
    pages = []
    for k, name in enumerate(PLANTS):
        body = [(60, 130 + 12 * n, f"{name} has {n + 2} uses.") for n in range(8)]
        edges = [(60, 760, "All rights reserved."), (60, 40 + k % 2, "Hedge Plants")]
        pages.append([*body[:4], *edges, (300, 775, f"Page {k + 11} of 90"), *body[4:]])
    assert read(*pages) == [" ".join(f"{p} has {n + 2} uses." for n in range(8)) for p in PLANTS]


@pytest.mark.parametrize("order", ["before", "after", "last"])
def test_accents_join_the_letters_that_they_stand_over(read, order):
    pdf = FPDF(unit="pt")
    pdf.add_font("other", fname=Path(mpl.get_data_path(), "fonts/ttf/DejaVuSerif.ttf"))
    pdf.set_font("other", size=10)
    width, x, page, last = pdf.get_string_width, 60, [], []
    pieces = ["", "E\u00b4", "mile, the na", "\u0131\u00a8", "ve gar", "c\u00b8", "on, is "]
    for k, piece in enumerate([*pieces, "a`", " la carte in Plze", "n\u02c7", "."]):
        letters = piece[0] if k % 2 else piece
        drawn = [(x, 200, letters)]
        if k % 2:
            left = x + (width(letters) - width(piece[1])) / 2
            accent = (left, 200 - 2.5 * letters.isupper(), piece[1])
            (last if order == "last" else drawn).insert(order == "after", accent)
        page, x = page + drawn, x + width(letters)
    expected = "Émile, the naïve garçon, is à la carte in Plzeň."
    assert read(page + last, font="DejaVuSerif.ttf") == [expected]


def test_marks_that_stand_beside_letters_are_no_accents(read):
    text = "Type `ls ~a` or x^n, and it\u00b4s done \U0001d538 here."
    assert read([(60, 200, text)], font="DejaVuSans.ttf") == [text]


def lines(text, x=60, top=130):
    return [(x, top + 12 * k, line) for k, line in enumerate(textwrap.wrap(text, 60))]


def test_headings_paragraphs_items_and_rows_are_kept_apart(read):
    rows = [("Iron", "1538"), ("Copper", "1085"), ("Tin", "232")]
    page = [(60, 110, "The Ferry", 14), *lines(STORIES[0]), *lines(STORIES[1], top=178)]
    page += [
        (60 + 90 * c, 230 + 12 * r, v) for r, row in enumerate(rows) for c, v in enumerate(row)
    ]
    page += [(60, 280 + 12 * k, name) for k, name in enumerate(PLANTS)]
    expected = ["The Ferry", *STORIES[:2], *map(" ".join, rows), *PLANTS]
    assert read(page, paragraphs=True) == [expected]


@pytest.mark.parametrize("turns_page", [False, True])
@pytest.mark.parametrize("word", ["old", "Old"])
def test_a_sentence_goes_on_past_a_footnote(read, turns_page, word):
    start = [
        "The ferry leaves the north bank at seven",
        "each morning and carries the bread to the",
    ]
    end, note = f"{word} Mill, where the miller waits for it.", "1 It rests on Sundays."
    first = [(60, 690, start[0]), (60, 702, start[1]), (60, 730, note, 8)]
    pages = [first, [(60, 130, end)]] if turns_page else [[*first, (400, 130, end)]]
    assert read(*pages, paragraphs=True)[0] == [" ".join([*start, end]), note]


def test_a_head_that_names_each_pages_section_goes(read):
    pages = [[(60, 40, name), (700, 40, str(k + 21))] for k, name in enumerate(PLANTS[:3])]
    assert read(*[head + lines(text) for head, text in zip(pages, STORIES, strict=True)]) == STORIES


def test_numbered_rows_that_go_on_over_the_page_stay(read):
    pages = [
        [(x, 60 + 12 * r, cell) for r in range(58) for x, cell in ((60, f"{k + r}"), (99, "none"))]
        for k in (10, 68)
    ]
    assert " ".join(read(*pages)) == " ".join(f"{n} none" for n in range(10, 126))


def test_a_title_that_two_slides_share_stays(read):
    slides = [[(60, 50, "Hedge Plants", 20), (60, 130, f"{name} is common.")] for name in PLANTS]
    assert read(*slides) == [f"Hedge Plants {name} is common." for name in PLANTS]


def test_a_word_cut_by_a_typographic_hyphen(read):
    page = [(60, 130, "Bees see to the polli\u2010"), (60, 142, "nation of trees.")]
    assert read(page, font="DejaVuSans.ttf") == ["Bees see to the pollination of trees."]


@pytest.mark.parametrize(
    ("drawn", "expected"),
    [
        ("(It has tw) Tj 2.5 Tc (oa) Tj 0 Tc [250 (rms.)] TJ", "It has two arms."),
        (r"(The \034rst o\033er.) Tj", "The first offer."),
    ],
)
def test_spaces_as_ghostscript_draws_them_and_tex_ligatures(tmp_path, drawn, expected):
    pdf = FPDF(unit="pt")
    pdf.add_page()
    pdf.set_font("times", size=10)
    pdf.text(60, 60, "Title")
    pdf._out(f"BT 60 600 Td {drawn} ET")
    pdf.output(tmp_path / "a.pdf")
    assert texts(tmp_path / "a.pdf") == [f"Title {expected}"]


@pytest.mark.parametrize("by_row", [True, False])
def test_justified_columns(read, by_row):
    pdf, page = FPDF(unit="pt"), []
    pdf.set_font("times", size=10)
    for x, y, line in columns(STORIES, by_row, pitch=175):
        words = line.split()
        slack = 160 - sum(map(pdf.get_string_width, words))
        for word in words:
            page.append((x, y, word))
            x += pdf.get_string_width(word) + (slack / (len(words) - 1) if len(words) > 3 else 3)
    assert read(page) == [" ".join(STORIES)]


def test_a_short_column_between_long_ones(read):
    stories = [STORIES[0], "The bell is rung at dusk, and then the gates are shut.", STORIES[1]]
    assert read(columns(stories, True)) == [" ".join(stories)]


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize(
    ("line", "top", "gap", "size"),
    [
        ("Uses", 40, 12, 10),
        ("Uses", 40, 24, 10),
        ("Safety notes", 75, 24, 10),
        ("Safety notes", 75, 32, 12),
        ("Step {}", 40, 12, 10),
        ("191{}", 75, 24, 14),
        ("It is poisonous to sheep.", 40, 36, 10),
    ],
)
def test_a_line_that_opens_every_page_stays(read, count, line, top, gap, size):
    pages = [
        [(60, top, line.format(k + 1), size), *lines(story, top=top + gap)]
        for k, story in enumerate(STORIES[:count])
    ]
    assert read(*pages) == [" ".join(cell[2] for cell in page) for page in pages]


@pytest.mark.parametrize(
    "last",
    [
        [(60, 720 + 20 * k, "It is poisonous to sheep.") for k in range(3)],
        [
            (60, 740, f"{k + 1}          {name} was named in the rolls.", 8)
            for k, name in enumerate(PLANTS[:3])
        ],
    ],
)
def test_a_sentence_at_other_heights_or_a_numbered_footnote_stays(read, last):
    pages = [[*lines(story), cell] for story, cell in zip(STORIES, last, strict=True)]
    assert read(*pages) == [" ".join(" ".join(cell[2] for cell in page).split()) for page in pages]


def test_a_heading_and_a_footnote_that_have_their_pages_number_stay(read):
    pages = [[*lines(story), (300, 770, f"{k + 1}")] for k, story in enumerate(STORIES)]
    pages[0] = [(60, 90, "1"), (90, 90, "The ferry"), *pages[0]]
    pages[1] += [(60, 740, "2", 8), (90, 740, "Parish rolls", 8)]
    assert read(*pages) == [f"1 The ferry {STORIES[0]}", f"{STORIES[1]} 2 Parish rolls", STORIES[2]]


@pytest.mark.parametrize("form", ["{}", "Preface {}", "- {} -"])
@pytest.mark.parametrize("numbers", [("ix", "x", "xi"), ("IV", "V", "VI"), (99, 100, 101)])
def test_page_numbers_go_whatever_they_start_from(read, form, numbers):
    pages = [[*lines(s), (300, 770, form.format(n))] for s, n in zip(STORIES, numbers, strict=True)]
    assert read(*pages) == STORIES


@pytest.mark.parametrize(
    ("drawn", "expected"),
    [
        (["He met his mother-in-", "law."], "He met his mother-in-law."),
        (
            ["It was a case of inter-", "nation-", "alisation."],
            "It was a case of internationalisation.",
        ),
        (
            ["They sold it to a band of Anglo-", "Saxon buyers."],
            "They sold it to a band of Anglo-Saxon buyers.",
        ),
        (list("1234"), "1 2 3 4"),
    ],
)
def test_what_is_joined_from_line_to_line(read, drawn, expected):
    assert read([(60, 200 + 12 * k, line) for k, line in enumerate(drawn)]) == [expected]


@pytest.mark.parametrize(
    ("drawn", "expected"),
    [
        ("2 Tc (ANNUAL REPORT) Tj", "ANNUAL REPORT"),
        ("[(N) -200 (E) -200 (W) -200 (S) -450 (today)] TJ", "NEWS today"),
        ("[(a) -250 (b) -250 (c) -250 (d)] TJ", "a b c d"),
        ("(It has 2) Tj /F1 7 Tf 4 Ts (n) Tj /F1 10 Tf 0 Ts (.) Tj", "It has 2^n."),
    ],
)
def test_spread_letters_and_raised_ones(tmp_path, drawn, expected):
    pdf = FPDF(unit="pt")
    pdf.add_page()
    pdf.set_font("times", size=10)
    pdf.text(60, 400, "End.")
    pdf._out(f"BT 60 600 Td {drawn} ET")
    pdf.output(tmp_path / "a.pdf")
    assert texts(tmp_path / "a.pdf")[0].replace("End.", "").strip() == expected

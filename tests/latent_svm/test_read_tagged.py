"""Annotated corpora, as they are published and as annotation tools and spreadsheets save them."""

import csv
import datetime
import io
import json
import re
from itertools import pairwise
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from latent_svm import Tagger
from latent_svm.io import lines, read_conll, read_tagged
from latent_svm.io.tagged.character_spans import tagged_sentences
from latent_svm.metrics import entity_scores
from latent_svm.text import spans_of, tags_of

CASES = Path(__file__).parents[1] / "cases/tagged"
SENTENCES = [tuple(pair) for pair in json.loads((CASES / "sentences.json").read_text())]
TWO = [
    (["Ada", "Byron", '"', "wrote", ",", "NA"], ["B-PER", "I-PER", "O", "O", "O", "B-ORG"]),
    (["Tom", "ran", "to", "Oslo"], ["B-PER", "O", "O", "B-LOC"]),
]
TEXT = "Ada Byron left St. Ives. She ran."
SPANS = [[0, 9, "PER"], [15, 23, "Place Name"]]
CUT = [
    (
        ["Ada", "Byron", "left", "St.", "Ives", "."],
        ["B-PER", "I-PER", "O", "B-Place Name", "I-Place Name", "O"],
    ),
    (["She", "ran", "."], ["O", "O", "O"]),
]


@pytest.fixture
def read(tmp_path):
    def saved(content, name="file.txt", reader=read_tagged, **options):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / name).write_bytes(text.encode())
        return pairs(reader(tmp_path / name, **options))

    return saved


def pairs(sentences):
    return [(sentence.words, sentence.tags) for sentence in sentences]


def written(row, above="", below="\n"):
    """Write TWO. `k` numbers the sentences, `t` their tokens, and `n` the file's tokens."""
    count, parts = iter(range(1, 99)), []
    for k, sentence in enumerate(TWO, 1):
        rows = (
            row.format(k=k, t=t, n=next(count), w=w, tag=tag, pos="NV"[t % 2]) + "\n"
            for t, (w, tag) in enumerate(zip(*sentence, strict=True), 1)
        )
        parts += [above.format(k=k), *rows, below]
    return "".join(parts)


def by_csv(text, **dialect):
    csv.writer(out := io.StringIO(), **dialect).writerows(
        line.split("\t") if line else [] for line in text.splitlines()
    )
    return out.getvalue()


PLAIN = written("{w}\t{tag}")
TABLE = "sentence_id\tword\ttag\n" + written("{k}\t{w}\t{tag}", below="")


@pytest.mark.parametrize(
    "name",
    [
        "tags_then_annotator.iob2",
        "two_layers.tsv",
        "sentence_number_first.tsv",
        "comment_id_domain.conll",
        "tokens.csv",
        "tokens.jsonl",
    ],
)
def test_cases(name):
    assert pairs(read_tagged(CASES / name)) == SENTENCES


def test_types_may_hold_spaces(read):
    assert pairs(read_tagged(CASES / "type_with_space.conll")) == [
        (words, [tag.replace("LOC", "Place Name") for tag in tags]) for words, tags in SENTENCES
    ]
    assert read("New B-A Place\nYork I-A Place\nis O\n")[0][1] == ["B-A Place", "I-A Place", "O"]
    with pytest.raises(ValueError, match="line 2: this row has 3 columns"):
        read("Ada B-PER\nTom B-PER check\nran O\n")


LIKE_CONLL = {
    "CR CR LF": PLAIN.replace("\n", "\r\r\n"),
    "CR CR LF saved by an editor": PLAIN.replace("\n", "\n\n"),
    "numbered through the file": written("{n}\t{w}\t{tag}"),
    "sentence numbers": written("{k}\t{w}\t{tag}"),
    "both numbers": written("{k}\t{t}\t{w}\t{pos}\t{tag}"),
    "sentence names": written("doc-{k}a\t{w}\t{tag}"),
    "sentence numbers alone": written("{k}\t{w}\t{tag}", below=""),
    "token numbers alone": written("{t} {w} {tag}", below=""),
    "WebAnno's numbers": written("{k}-{t}\t{n}0-{n}5\t{w}\t{tag}"),
    "tags first": written("{tag}\t{w}"),
    "times": written("{t}.{k}5\t{w}\t{tag}").replace("1.15", "1"),
    "quoted": by_csv(PLAIN, delimiter="\t"),
    "all quoted": by_csv(PLAIN, delimiter=" ", quoting=csv.QUOTE_ALL),
    "MultiCoNER": written("{w} _ _ {tag}", "# id {k}a\tdomain=en\n"),
    "a title and a header": "Names, second pass\t\n\t\nToken\tTag\n" + PLAIN,
    "joined files": written("{w}\t{tag}", "word\ttag\n"),
    "CoNLL-U Plus": "# global.columns = ID FORM UPOS NE\n"
    + written("{t}\t{w}\t{pos}\t{tag}", "1-2\tboth\t_\t*\n", "4.1\tgap\t_\t*\n\n"),
}
OTHERS = {
    "GermEval": written("{t}\t{w}\t{tag}\tO", "#\thttp://a.example/{k}\t[2009-10-17]\t\n"),
    "Universal NER": written("{t}\t{w}\t{tag}\t-\t-", "# text = Ada -\n"),
    "confidences": written("{w}\t{tag}\t0.{n}"),
    "named columns": "label\ttoken\tlemma\n" + written("{tag}\t{w}\t{w}"),
    "numbers, tags and words": written("{t}\t{tag}\t{w}"),
    "WikiANN": written("en:{w}\t{tag}"),
    "a dash for O": written("{t}\t{w}\t{tag}\t0.5").replace("\tO\t", "\t-\t"),
    "an index with decimals": "\tsentence\tword\ttag\n"
    + written("{n}.0\t{k}.0\t{w}\t{tag}", below=""),
    "a title with a comma": "Names, second pass,\n" + by_csv(TABLE),
    "pandas' JSON": pd.DataFrame(TWO, columns=["tokens", "tags"]).to_json(),
    "a text and a list": json.dumps([{"sentence": " ".join(w), "Tag": t} for w, t in TWO]),
    "lists alone": "\n".join(f"{w}\t{t}" for w, t in TWO),
    "spaced lists alone": "\n".join("\t".join(map(" ".join, s)) for s in TWO),
    "chunks first": written("{w} {pos} B-NP {tag}"),
    "CSV": by_csv(TABLE),
    "CSV with semicolons and a title": "Names;;\n" + by_csv(TABLE, delimiter=";"),
    "CSV with a stray blank row": by_csv(TABLE).replace("1,Byron", ",,\r\n1,Byron"),
    "CSV with blank rows": by_csv(written("{w}\t{tag}", below="\t\n")),
    "CSV with an index": pd.read_csv(io.StringIO(by_csv(TABLE)), na_filter=False).to_csv(),
    "a token a record": pd.read_csv(io.StringIO(by_csv(TABLE)), na_filter=False).to_json(
        orient="records"
    ),
    "lists": json.dumps([{"ner_tags": t, "tokens": w, "spans": ["a"]} for w, t in TWO], indent=1),
    "lists under a key": json.dumps({"data": [{"words": w, "labels": t} for w, t in TWO]}),
    "lists by column": json.dumps({"tokens": [w for w, _ in TWO], "tags": [t for _, t in TWO]}),
    "lists in CSV": pd.DataFrame(TWO, columns=["tokens", "tags"]).to_csv(),
    "arrays in CSV": pd.DataFrame(TWO, columns=["tokens", "tags"]).to_csv().replace("', '", "' '"),
    "spaced lists": by_csv("text\tlabels\n" + "\n".join("\t".join(map(" ".join, s)) for s in TWO)),
}


@pytest.mark.parametrize("name", LIKE_CONLL | OTHERS)
def test_other_ways_to_write_the_same_sentences(name, read):
    assert read((LIKE_CONLL | OTHERS)[name]) == TWO
    if name in LIKE_CONLL:
        assert read(LIKE_CONLL[name], reader=read_conll) == TWO


def test_a_line_end_may_straddle_two_blocks(read, monkeypatch):
    monkeypatch.setattr(lines, "_BLOCK", 1)
    assert read("a O\r\r\nb B-X\r\r\n") == [(["a", "b"], ["O", "B-X"])]


@pytest.mark.filterwarnings("error")
def test_what_cannot_be_a_token_is_left_out(read):
    assert read("Names of the second pass\n\n" + PLAIN) == TWO
    assert read("Names of the second pass\n" + written("{w} {tag}")) == TWO
    assert read("Wort Klasse\nAda B-PER\nlief O\n") == [(["Ada", "lief"], ["B-PER", "O"])]
    numbered = read("frase\tpalabra\tclase\n" + written("{k}\t{w}\t{pos}"))
    assert [words for words, _ in numbered] == [words for words, _ in TWO]


def test_a_first_row_in_doubt_is_settled_by_naming_the_tags(read):
    text = "Wort\tArt\n" + written("{w}\t{pos}") * 3
    with pytest.raises(ValueError, match=r"line 1: this row may be a header.*--column tag=Art"):
        read(text)
    assert read(text, tag="Art")[0][0][0] == "Ada"
    assert read(text, tag=1)[0][0][0] == "Wort"


def test_a_hashtag_may_have_a_label_of_its_own(read):
    assert read("#sea ht\nis verb\n") == [(["#sea", "is"], ["ht", "verb"])]


@pytest.mark.parametrize("reader", [read_tagged, read_conll])
def test_a_line_that_may_be_a_comment_or_the_word_hash(reader, read):
    text = "it pron\nran verb\n\n# sym\n5 num\n"
    with pytest.raises(ValueError, match=r"line 4: if this is a comment.*--column tag=2"):
        read(text, reader=reader)
    assert read(text, reader=reader, tag=1)[1] == (["#", "5"], ["sym", "num"])
    assert read(text.replace("sym", "s2"), reader=reader)[1] == (["5"], ["num"])
    assert read("word ner\n# first\nAda B-PER\n", reader=reader) == [(["Ada"], ["B-PER"])]


def test_io_tags_are_found_as_tags_of_spans_are(read):
    expected = [(["Ada", "ran", "off"], ["person", "O", "O"])]
    assert read("person\tAda\nO\tran\nO\toff\n") == expected
    assert read("Ada person kim\nran O kim\noff O kim\n") == expected
    assert read("O DET\nmar NOUN\n") == [(["O", "mar"], ["DET", "NOUN"])]


def test_lemmas_are_not_learned(read):
    assert read("Boats NNS boat\nsailed VBD sail\n")[0][1] == ["NNS", "VBD"]
    assert read("c consonant k\na vowel a\nt consonant t\n")[0][1] == ["k", "a", "t"]


def test_what_only_looks_like_quotes_or_numbers_is_kept(read):
    assert read('"\tO\n","\tO\n"\tB-X\n')[0][0] == ['"', '","', '"']
    assert read('" " O\nTom N B-X\n')[0][0] == ['"', "Tom"]
    assert read('"Hi"\tO\nTom\tB-X\n')[0][0] == ['"Hi"', "Tom"]
    assert read("17 N a\n4 V b\n9 N a\n\n8 N a\n3 V b\n")[0][0] == ["17", "4", "9"]


def test_a_workbook(tmp_path):
    frame = pd.read_csv(io.StringIO(by_csv(TABLE)), na_filter=False)
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    assert pairs(read_tagged(tmp_path / "a.xlsx")) == TWO
    with pd.ExcelWriter(tmp_path / "b.xlsx") as book:
        pd.DataFrame({"About": ["Names"]}).to_excel(book, sheet_name="notes")
        pd.DataFrame(TWO, columns=["tokens", "tags"]).to_excel(book, sheet_name="data")
    assert pairs(read_tagged(tmp_path / "b.xlsx")) == TWO


def read_workbook(folder, values=None, formats=None, merged=()):
    book = openpyxl.Workbook()
    for row in [("word", "tag", "checked"), *zip(*TWO[1], strict=True)]:
        book.active.append(row)
    for place, value in (values or {}).items():
        book.active[place] = value
    for place, form in (formats or {}).items():
        book.active[place].number_format = form
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(folder / "a.xlsx")
    return pairs(read_tagged(folder / "a.xlsx"))


def test_a_far_cell_with_only_a_style_adds_no_rows(tmp_path):
    assert read_workbook(tmp_path, formats={"XFD1000000": "0.00"}) == TWO[1:]


@pytest.mark.parametrize(
    ("value", "form", "shown"),
    [
        (7, "General", "7"),
        (0.00001, "General", "0.00001"),
        (0.125, "0%", "13%"),
        (5, '0"%"', "5%"),
        (1.005, "0.00", "1.01"),
        (7, "000", "007"),
        (1234, "#,###", "1,234"),
        (-5, "0;[Red]0", "-5"),
        ("a_x0041_b", "General", "a_x0041_b"),
        (-5, "$#,##0.00", "-$5.00"),
        (-5, "0_);[Red]\\(0\\)", "(5)"),
        (5, "[$$-409]#,##0.00", "$5.00"),
        (5, '_("$"* #,##0.00_)', "$5.00"),
        (5, '#,##0.00\\ "€"', "5.00 €"),
    ],
)
def test_a_cell_of_a_workbook_is_the_word_that_it_shows(tmp_path, value, form, shown):
    ((words, _),) = read_workbook(tmp_path, {"A4": value}, {"A4": form})
    assert words == ["Tom", "ran", shown, "Oslo"]


@pytest.mark.parametrize(
    ("value", "cause"),
    [(datetime.date(2020, 1, 2), "a date"), ("#NAME?", "an error"), ("=A1", "a formula")],
)
def test_a_spoilt_cell_is_refused_only_among_the_words_and_tags(tmp_path, value, cause):
    for place in ("A4", "B4"):
        with pytest.raises(ValueError, match=f"line 4: the cell {place} holds {cause}"):
            read_workbook(tmp_path, {place: value})
    assert read_workbook(tmp_path, {"C4": value}) == TWO[1:]


def test_a_comment_in_a_workbook_may_hold_a_date(tmp_path):
    assert read_workbook(tmp_path, {"A6": "# made on", "B6": datetime.date(2020, 1, 2)}) == TWO[1:]


@pytest.mark.parametrize(
    ("rows", "place"),
    [
        ([["word"], ["Tom"], ["=A2"], ["ran"]], "A3"),
        ([["sentence_id", "word", "tag"], [1, "Tom", "B-PER"], ["=A2+1", "Go", "O"]], "A3"),
        ([["tokens", "tags"], ["Tom ran", "B-PER O"], ["#NAME?", "O"]], "A3"),
        ([["tokens", "tags"], ["Tom ran", "B-PER O"], ["=A2", "=B2"]], "A3"),
    ],
)
def test_spoilt_cells_in_other_forms_of_sheet(tmp_path, rows, place):
    pd.DataFrame(rows).to_excel(tmp_path / "a.xlsx", engine="openpyxl", header=False, index=False)
    with pytest.raises(ValueError, match=f"the cell {place} holds"):
        read_tagged(tmp_path / "a.xlsx")


@pytest.mark.parametrize("is_calculated", [True, False])
def test_a_result_of_zero_counts_only_if_it_was_calculated(tmp_path, is_calculated):
    read_workbook(tmp_path)
    with ZipFile(tmp_path / "a.xlsx") as old, ZipFile(tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            xml = re.sub(
                '<c r="A4".*?</c>', '<c r="A4"><f>0</f><v>0</v></c>', old.read(name).decode()
            )
            new.writestr(name, xml.replace('fullCalcOnLoad="1"', "") if is_calculated else xml)
    if is_calculated:
        assert read_tagged(tmp_path / "b.xlsx")[0].words == ["Tom", "ran", "0", "Oslo"]
    else:
        with pytest.raises(ValueError, match="A4 holds a formula with no result"):
            read_tagged(tmp_path / "b.xlsx")


def test_a_merged_tag_is_not_repeated(tmp_path):
    with pytest.raises(ValueError, match="line 3: this word has no tag"):
        read_workbook(tmp_path, merged=["B2:B3"])


def test_the_limits_of_a_workbook(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="spans over 20,000,000 cells"):
        read_workbook(tmp_path, {"Z1000000": "stray"})
    monkeypatch.setattr("latent_svm.io.workbooks.LARGEST_DOCUMENT", 1000)
    with pytest.raises(ValueError, match="unpacks to over 1,000 bytes"):
        read_workbook(tmp_path)


def test_pairs_of_a_word_and_its_tag(read):
    assert read([list(zip(*sentence, strict=True)) for sentence in TWO], "a.json") == TWO


def test_numbered_tags_are_named_by_parquet(tmp_path, read):
    names = sorted({tag for _, tags in TWO for tag in tags})
    records = [{"tokens": w, "ner_tags": list(map(names.index, t))} for w, t in TWO]
    feature = {"feature": {"names": names, "_type": "ClassLabel"}, "_type": "Sequence"}
    about = {"huggingface": json.dumps({"info": {"features": {"ner_tags": feature}}})}
    parquet.write_table(pa.Table.from_pylist(records, metadata=about), tmp_path / "a.parquet")
    assert pairs(read_tagged(tmp_path / "a.parquet")) == TWO
    with pytest.raises(ValueError, match=r"numbers without their names.*--column tag=ner_tags"):
        read(records)
    assert read(records, tag="ner_tags")[1][1] == ["2", "4", "4", "0"]


def task(*annotations, text=TEXT):
    """Make a task of Label Studio. Each annotation is a list of spans, with their texts."""
    keys = ("start", "end", "labels", "text")
    results = (
        [
            {"type": "labels", "value": dict(zip(keys, (a, b, [kind], held), strict=True))}
            for a, b, kind, held in spans
        ]
        for spans in annotations
    )
    return {"data": {"story": text}, "annotations": [{"result": result} for result in results]}


QUOTED = [[a, b, kind, TEXT[a:b]] for a, b, kind in SPANS]
OFFSETS = [{"start_offset": a, "end_offset": b, "label": kind} for a, b, kind in SPANS]
SHORT = [{"start": a, "end": b, "text": held, "labels": [kind]} for a, b, kind, held in QUOTED]


@pytest.mark.parametrize(
    "content",
    [
        {"id": 1, "text": TEXT, "label": SPANS, "Comments": []},
        {"text": TEXT, "entities": OFFSETS, "relations": []},
        {"text": TEXT, "label": [[0, 10, "PER"], [14, 23, "Place Name"], SPANS[0]]},
        {"text": TEXT, "label": [[0, 9, "PER", "Q12345678"], QUOTED[1]]},
        [task(QUOTED, QUOTED[::-1])],
        [{"text": TEXT, "label": SHORT, "annotator": 1}],
        by_csv(f"text\tlabel\n{TEXT}\t{json.dumps(SHORT)}"),
        [[TEXT, {"entities": SPANS}]],
        {"classes": ["PER"], "annotations": [[TEXT, {"entities": SPANS}], None]},
        [task(QUOTED) | {"data": {"source": "web", "story": TEXT}}],
        [{"story": TEXT, "names": SHORT, "annotation_id": 1, "created_at": "1" * 40}],
    ],
)
def test_texts_with_spans(content, read):
    assert read(content) == CUT


def test_offsets_that_a_browser_counted(read):
    text, expected = "😀😀 Ada ran", [(["😀", "😀", "Ada", "ran"], ["O", "O", "B-PER", "O"])]
    for start in (3, 5):
        assert read([task([[start, start + 3, "PER", "Ada"]], text=text)]) == expected
        assert read({"text": text, "label": [[start, start + 3, "PER"]]}) == expected
    ((words, tags),) = read({"text": "Zoe\u0308 met Tom", "label": [[0, 3, "A"], [8, 11, "B"]]})
    assert (words, tags) == (["Zoe\u0308", "met", "Tom"], ["B-A", "O", "B-B"])


def test_what_is_left_out_is_reported(read):
    with pytest.warns(UserWarning, match="1 records were skipped or never annotated"):
        assert read([task(), task(QUOTED)]) == CUT


def test_a_word_is_cut_at_the_edge_of_a_span(read):
    cut = read({"text": "Osloborn", "label": [[0, 4, "LOC"]]})
    assert cut == [(["Oslo", "born"], ["B-LOC", "O"])]
    text, prefixed = "inOslo toRome", [(["in", "Oslo", "to", "Rome"], ["O", "B-X", "O", "B-X"])]
    assert read({"text": text, "label": [[2, 6, "X"], [9, 13, "X"]]}, tag="label") == prefixed
    assert read([task([[2, 6, "X", "Oslo"], [9, 13, "X", "Rome"]], text=text)]) == prefixed


def test_the_longest_or_the_shortest_of_overlapping_spans_is_kept(read):
    record = {"text": TEXT, "label": [[4, 9, "X"], *SPANS, [15, 23, "A"]]}
    assert read(record, tag="longest") == CUT
    assert read(record, tag="shortest")[0][1] == ["O", "B-X", *CUT[0][1][2:]]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("aB .\n'-1中", min_size=1, max_size=30), st.data())
def test_no_span_is_lost_or_shifted(text, data):
    edges = sorted(data.draw(st.sets(st.integers(0, len(text)), max_size=5)))
    spans = [[a, b, "X"] for a, b in pairwise(edges) if text[a:b].strip()]
    sentences, faults = tagged_sentences("file", [{"text": text, "label": spans}], "text", "label")
    found = ["".join(w[a:b]) for _, (w, tags) in sentences for a, b, _ in spans_of(tags)]
    assert found == ["".join(text[a:b].split()) for a, b, _ in spans]
    assert all("one character short" in fault or "inside a word" in fault for _, fault in faults)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (written("{w}\t{tag}\t{pos}"), "may be in column 2 .* or 3 .*--column tag=2"),
        ("a B-PER B-actor\nb O O\n", "--column tag=2"),
        (written("{w}\t{pos}\tann{k}") + "a\tN\tann1\n", "--column tag=2"),
        ("sentence_id,tag\n1,O\n1,B-X\n2,O\n", "have no word"),
        ([{"text": TEXT, "label": [[1, 2, "X"], [5, 6, "X"]]}] * 2, "count offsets in characters"),
        (PLAIN.replace("B-LOC", "B_LOC"), "line 11: 'B_LOC' is not a tag like the others"),
        (written("{pos}P\t{w}"), "--column word=2 --column tag=1"),
        (PLAIN.replace("B-PER", "BPER", 1), "line 1: this row may be a header"),
        (PLAIN.replace("B-PER", "", 1), "line 1: this word has no tag"),
        ("New York\t\n" + PLAIN, "line 1: this word has no tag"),
        (PLAIN.replace("\tO", "\t_", 1), "line 3: '_' is not a tag"),
        (by_csv(TABLE.replace("NA", "")), "line 7: this row has no word"),
        (written("doc {t} {w} {pos} - - - * -"), "may be in column 4"),
        ({"text": "<b>" + TEXT, "label": [[4, 9, "X"], [13, 23, "X"]]}, "inside a word"),
        ("text,label\nit was very good,pos\nit was very bad,neg\n", "whole texts"),
        ([{"tokens": ["a", "b"], "tags": ["O"]}], "record 1: it has 2 tokens but 1 tags"),
        ([{"question": "Why?"}], "the keys question"),
        ('{"tokens": ["a"], "tags": ["O"]}\n{"tokens": \n', "line 2: this is not JSON"),
        ({"text": TEXT, "label": [*SPANS, [4, 9, "X"]]}, "'Ada Byron' .* 'Byron' .*tag=longest"),
        ({"text": TEXT, "label": [[30, 40, "X"]]}, "correct its offsets"),
        ({"text": TEXT, "label": [[0, 8, "X"], [15, 22, "X"]]}, "add 1 to each end"),
        ({"text": TEXT, "label": SPANS, "other": SPANS}, "--column tag=label"),
        ([task([[1, 10, "PER", "Ada Byron"]])], "and not 'Ada Byron'"),
        ({"text": TEXT, "label": [[0, 2, "PER"]]}, "may count tokens.*--column tag=label"),
        ([{"text": t, "label": SPANS[1:]} for t in (TEXT, "  " + TEXT)], "record 2: most"),
        ({"text": TEXT, "label": [[25, 28, "PER", "Ada"]]}, "holds 'She'.*and not 'Ada'"),
        ({"text": TEXT, "ents": [{"start": 25, "end": 28, "tag": "X", "word": "Ada"}]}, "'She'"),
        ({"text": TEXT, "label": [[1, 9, "X"], [16, 23, "X"]]}, "take 1 from each start"),
        ("1 - O\n", "--column word=2 --column tag=3"),
        ("O -\n", "--column word=2 --column tag=1"),
        ([task(QUOTED, QUOTED[:1])], "its annotations differ"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused(content, cause, read):
    with pytest.raises(ValueError, match=cause):
        read(content)


@pytest.mark.parametrize("form", ["{0}_{1}", "{1}-{0}", "{1}_{0}"])
def test_a_tagger_answers_in_the_spelling_of_its_tags(form, tmp_path):
    X, usual = zip(*SENTENCES, strict=True)
    y = [[tag if tag == "O" else form.format(*tag.split("-")) for tag in tags] for tags in usual]
    Tagger(9).fit(X, y).save(tmp_path / "m")
    tagger = Tagger.load(tmp_path / "m")
    assert (tagger.scheme_, tagger.predict(X)) == (f"BIO as {form.format('B', 'PER')}", y)
    assert tags_of(spans_of(usual[0]), len(y[0]), tagger.scheme_) == y[0]
    assert entity_scores(y, usual).f1 == 1
    with_gap = Tagger(9).fit(X, [[None, *y[0][1:]], *y[1:]])
    assert with_gap.predict(X[1:]) == y[1:]


def test_labels_that_end_as_tags_do_are_plain():
    assert Tagger(9).fit([["a", "b"]], [["noun-S", "verb-S"]]).scheme_ is None


def test_io_tags_are_scored_by_their_runs():
    X = [["Ada", "Byron", "ran", "off", "again"]]
    tagger = Tagger(9).fit(X, [["PER", "PER", "O", "O", "O"]])
    assert tagger.score(X, [["PER", "O", "O", "O", "O"]]) == 0


def test_bmes_is_scored():
    gold = ["B-ORG", "M-ORG", "E-ORG", "O", "S-PER"]
    scores = entity_scores([gold], [[*gold[:4], "O"]])
    assert (scores.precision, scores.recall) == (1, 0.5)

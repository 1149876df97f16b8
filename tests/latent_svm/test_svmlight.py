import gzip
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.svm import LinearSVC

from latent_svm.io import read_svmlight

CASES = Path(__file__).parents[1] / "cases"
EXPECTED = {
    "qid_comments": (
        [2, 0, 1, 0, 1],
        [7, 7, 7, 12, 12],
        [[0.9, 0, 0.25], [0.1, 1, 0], [0, 0.5, 0.001], [0, 0, 0], [-0.5, 0, 2]],
    ),
    "zero_based": ([1, -1, 1], None, [[0, 1, 0, 0.5], [0, 0, 2, 0], [3, 0, 0, 1]]),
    "unsorted": ([1, 3, 2], None, [[0.5, 0, 0, 2], [4, 1, 7, 0], [0, 0, 0, 1]]),
}


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "rows.txt").write_bytes(text.encode())
        return read_svmlight(tmp_path / "rows.txt", **options)

    return read


@pytest.mark.parametrize("name", EXPECTED)
def test_cases(name):
    data = read_svmlight(CASES / f"{name}.svmlight")
    qid = None if data.qid is None else data.qid.tolist()
    assert (data.y.tolist(), qid, data.X.toarray().tolist()) == EXPECTED[name]


@pytest.mark.parametrize("zero_based", [False, True])
@pytest.mark.parametrize("multilabel", [False, True])
def test_it_agrees_with_scikit_learn(zero_based, multilabel, tmp_path):
    rng, path = np.random.default_rng(0), str(tmp_path / "rows.txt")
    X = sparse.random(60, 9, 0.3, rng=rng, data_rvs=lambda n: rng.standard_cauchy(n) ** 7)
    y = rng.integers(2, size=(60, 3)) if multilabel else rng.normal(size=60)
    options = {"multilabel": multilabel, "comment": "made: 3:4", "zero_based": zero_based}
    dump_svmlight_file(X, y, path, query_id=rng.integers(9, size=60), **options)
    X, y, qid = load_svmlight_file(path, multilabel=multilabel, query_id=True)
    data = read_svmlight(path)
    np.testing.assert_array_equal(data.X.toarray(), X.toarray())
    np.testing.assert_array_equal(data.qid, qid)
    assert (data.labels if multilabel else data.y.tolist()) == list(y)
    assert data.zero_based == zero_based


def test_scikit_learn_takes_the_matrix():
    data = read_svmlight(CASES / "unsorted.svmlight")
    assert LinearSVC(C=100).fit(data.X, data.y).score(data.X, data.y) == 1


def test_other_files_get_the_columns_of_training(read):
    from_zero, from_one = read("1 0:1 2:1"), read("1 1:1 3:1")
    assert read("1 1:5", like=from_zero).X.toarray().tolist() == [[0, 5, 0]]
    assert read("1 1:5 9:1", like=from_one).X.toarray().tolist() == [[5, 0, 0]]
    assert read("1", like=from_one).X.toarray().tolist() == [[0, 0, 0]]
    with pytest.raises(ValueError, match="has the index 0"):
        read("1 0:4 3:5", like=from_one)


def test_a_query_may_be_scattered(read):
    X, y = read("2 qid:9 1:1\n0 qid:3 1:2\n1 qid:9 1:3").by_query()
    assert [x.toarray().ravel().tolist() for x in X] == [[1, 3], [2]]
    assert [grades.tolist() for grades in y] == [[2, 1], [0]]
    with pytest.raises(ValueError, match="has no qid"):
        read("1 1:1").by_query()


def test_labels(read):
    data = read("1.0 1:1\n\n1, 3 1:1\n1:1\n-2.5e0\t1:1")
    assert data.labels == [(1,), (1, 3), (), (-2.5,)]
    with pytest.raises(ValueError, match="line 3: there are 2 labels"):
        _ = data.y
    unlabelled = read("? 1:1\n1:2\ncat 1:3", labels=False)
    assert unlabelled.labels == [()] * 3
    assert unlabelled.X.toarray().ravel().tolist() == [1, 2, 3]


def test_a_compressed_file_from_windows(tmp_path):
    (tmp_path / "rows.gz").write_bytes(gzip.compress("1 1:2 # é\r\n2 2:3\r\n".encode("utf-16")))
    assert read_svmlight(tmp_path / "rows.gz").X.toarray().tolist() == [[2, 0], [0, 3]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("cat 1:1", "label 'cat' is not a number"),
        ("nan 1:1", "label 'nan' is not a number"),
        ("1 1:nan", "'1:nan' is not a feature"),
        ("1 1:1e999", "too large"),
        ("1 1:0,5", "'1:0,5' is not a feature"),
        ("1 1:1_0", "'1:1_0' is not a feature"),
        ("1 -1:1", "'-1:1' is not a feature"),
        ("1 2:", "'2:' is not a feature"),
        ("1 0.5 0.3", "'0.5' is not a feature"),
        ("1 2:1 2:3", "index 2 is repeated"),
        ("1 100000001:1", "above 100,000,000"),
        ("1 qid:a 1:1", "needs a whole number"),
        ("1 qid:1 1:1 qid:2", "two of qid:"),
        ("1 cost:-1 1:1", "a weight of 0 or more"),
        ("1 cost:nan 1:1", "a weight of 0 or more"),
        ("1 sid:x 1:1", "needs a whole number"),
        ("5 4 3", "'4' is not a feature"),
        ("1 qid:1 1:1", "only one of this and line 2 has a qid"),
    ],
)
def test_a_bad_line_is_named(read, line, cause):
    with pytest.raises(ValueError, match=f"rows.txt, line 4: .*{cause}"):
        read(f"# a comment\n1 1:1\n\n{line}\n1 1:1\n")


def test_a_file_without_rows(read):
    with pytest.raises(ValueError, match="has no rows"):
        read("# only a comment\n")


def test_cost_is_a_weight_and_sid_is_passed_over(read):
    data = read("1 cost:2.5 qid:4 sid:1 1:3\n0 qid:4 2:1 cost:0 # cost:9\n0 sid:1 1:1 qid:5")
    assert data.X.toarray().tolist() == [[3, 0], [0, 1], [1, 0]]
    assert (data.qid.tolist(), data.sample_weight.tolist()) == ([4, 4, 5], [2.5, 0, 1])
    assert read("1 sid:1 1:3").sample_weight is None


def test_a_line_of_counts(read):
    data = read_svmlight(CASES / "counts_header.txt")
    assert (data.X.shape, data.labels) == ((5, 4), [(0, 1), (1,), (2,), (1, 2), (0,)])
    data = read("3 4 2\n0,1 1:5\n \n 2:6\n")
    assert (data.X.toarray().tolist(), data.labels) == ([[0, 5, 0, 0], [0, 0, 6, 0]], [(0, 1), ()])
    assert read("1 2 2\n1 1:5 2:6").X.toarray().tolist() == [[5, 6]]
    for rows in (1, 3):
        with pytest.raises(ValueError, match=f"line 1: .* counts {rows} rows, and there are 2"):
            read(f"{rows} 4 2\n0 1:5\n1 2:6\n")


@pytest.mark.parametrize(
    ("rows", "sizes"),
    [
        ("a.txt", "a.txt.query"),
        ("a", "a.group"),
        ("a.txt", "a.query"),
        ("a.libsvm.gz", "a.group"),
        ("A.TXT", "A.TXT.QUERY"),
        ("a.txt.gz", "a.txt.query"),
        ("a.txt.gz", "a.txt.gz.group"),
        ("a.txt.gz", "a.txt.query.gz"),
    ],
)
def test_the_sizes_of_queries_beside_the_rows(rows, sizes, tmp_path):
    for name, text in [
        (rows, b"1 1:1\n# a comment\n0 1:2\n2 1:3\n"),
        (sizes, b"2\r\n1.0e0\r\n\r\n"),
    ]:
        (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
    assert [grades.tolist() for grades in read_svmlight(tmp_path / rows).by_query()[1]] == [
        [1, 0],
        [2],
    ]


@pytest.mark.parametrize("weights", ["3\n3\n0.5\n", "3\n0.5\n"])
@pytest.mark.parametrize("rows", ["1 1:1\n0 1:2\n2 1:3", "1 qid:9 cost:3\n0 qid:9\n2 qid:4"])
def test_weights_beside_the_rows_are_by_row_or_by_query(rows, weights, read, tmp_path):
    (tmp_path / "rows.txt.group").write_text("2\n1\n")
    (tmp_path / "rows.txt.weight").write_text(weights)
    assert read(rows).sample_weight.tolist() == [3, 3, 0.5]


@pytest.mark.parametrize(
    ("suffix", "text", "cause"),
    [
        ("query", "2\n2\n", "query has query sizes that add up to 4, and there are 3 rows"),
        ("query", "1.5\n1.5\n", "query, line 1: '1.5' is not a query's number of rows"),
        ("group", "1\n2\n", "line 2: this row has one query already, and rows.txt.group"),
        ("weight", "2\n", "has 1 weights, and there are 3 rows in 2 queries"),
        ("weight", "2\n0,5\n1\n", "line 2: '0,5' is not a weight"),
        ("weight", "1\n1\n1\n", "line 1: this row has one weight already"),
    ],
)
def test_a_file_beside_the_rows_must_fit_them(suffix, text, cause, read, tmp_path):
    (tmp_path / f"rows.txt.{suffix}").write_text(text)
    with pytest.raises(ValueError, match=cause):
        read("1 qid:7 cost:2 1:1\n0 qid:7 1:2\n2 qid:8 1:3")


@pytest.mark.parametrize("text", ["why do owls hoot\n", "7\n7\n"])
def test_a_file_of_a_like_name_that_does_not_count_the_rows_is_left_alone(text, read, tmp_path):
    (tmp_path / "rows.query").write_text(text)
    assert read("1 1:1\n0 1:2").qid is None

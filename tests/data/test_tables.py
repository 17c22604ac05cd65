import numpy as np
import pytest

from snellen import UsageError
from snellen.data.tables import read_table


def table(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(tmp_path / "t.csv")


@pytest.mark.parametrize(
    "text",
    [
        "size,label\n1.5,cat\n-2000.25,dog\n",
        "\ufeffSize;LABEL\r\n1,5;cat\r\n;\r\n-2.000,25;dog\r\n",
        "My pets,,\n,,\n size , label ,\n1.5, cat,\n\n−2000.25,dog,",
        'Pets, by size\n\nsize,label\n150%,cat\n"-2,000.25",dog\n',
        "sep=;\nsize;label\n1,5;cat\n-2 000,25;dog\n",
        ",size,label\n0,1.5,cat\n1,-2.00025E+03,dog\n",
        "size\tlabel\r1.5\tcat\r-2000.25\tdog\r",
    ],
)
def test_every_way_of_saving_gives_the_same_table(tmp_path, text):
    found = table(tmp_path, text)
    assert found.numbers("size").tolist() == [1.5, -2000.25]
    assert found.text("label") == ["cat", "dog"]


def test_one_column_of_decimal_commas_is_one_column(tmp_path):
    assert table(tmp_path, "size\n1,5\n2,25\n").numbers("size").tolist() == [1.5, 2.25]


def test_missing_values_are_nan_only_on_request(tmp_path):
    found = table(tmp_path, "a,b\n1,NA\n2,3\n")
    np.testing.assert_array_equal(found.matrix(["a", "b"], missing=True), [[1, np.nan], [2, 3]])
    with pytest.raises(UsageError, match="line 2, column b: 'NA' is not a number"):
        found.numbers("b")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('a,b\n"1,234",x\n', "could mean 1234 or 1.234"),
        ("a,b\n1,2\n3\n4,5\n", "line 3: 1 cells"),
        ("a,b\n1,2\n3,4,5\n4,5\n", "line 3: 3 cells"),
        ("1,2\n3,4\n", "must name the columns"),
        ("a,a\n1,2\n", "several columns named 'a'"),
        ("b,a\ncat,1\ndog,2\nTotal,3\n", "line 4: Total would be read as one more sample"),
        ("", "needs a header"),
        ("b,c\n1,2\n", "no column 'a'"),
        ("a,b\n1e999,2\n", "not a number"),
        ("a,b\n1,2\n".encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        table(tmp_path, text).numbers("a")

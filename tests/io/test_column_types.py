import numpy as np
import pytest

from adanb import InputError, read_table
from adanb.io.reading import read_dataset
from adanb.io.settings import ReadSettings

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
MEASURED = [str(number * 1.5) for number in range(30)]


@pytest.fixture
def read_column(saved):
    """Read a table whose first column holds these cells; None if it is left out."""

    def read(cells, name="x", separator=",", **settings):
        rows = [f'"{cell}"{separator}1{separator}{"ab"[row % 2]}' for row, cell in enumerate(cells)]
        path = saved("\n".join([separator.join([name, "other", "y"]), *rows]))
        return read_table(path, "y", **settings)[0].get(name or "column_0")

    return read


@pytest.fixture
def read_labels(saved):
    def read(cells, **settings):
        rows = [f"{row % 3},{cell}" for row, cell in enumerate(cells)]
        return read_table(saved("\n".join(["x,y", *rows])), "y", **settings)[1]

    return read


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12", "1,000,000"], [1234.5, 12, 1e6]),
        (["1,234", "987"], [1234, 987]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1\xa0234,5", "7"], [1234.5, 7]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["$1,200", "-$5", "($3.50)", "8"], [1200, -5, -3.5, 8]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["15%", "2.5 %"], [0.15, 0.025]),
        (["\u22125", "5-", "\uff11\uff12", "+1E3"], [-5, -5, 12, 1000]),
        (["70 kg", "81.5 kg"], [70, 81.5]),
        (["1", "-", "unknown", "N/A", "2"], [1, np.nan, np.nan, np.nan, 2]),
        (["refused", *MEASURED], [np.nan, *map(float, MEASURED)]),
        (["oops", *"12" * 20], [np.nan, *[1, 2] * 20]),
    ],
)
def test_numbers(read_column, cells, expected):
    np.testing.assert_array_equal(read_column(cells).to_numpy(), expected)


@pytest.mark.parametrize("stray", ["<5", "12,5", "5k", "15%", "1.2.3"])
def test_a_mistyped_number_is_named(read_column, stray):
    with pytest.raises(InputError, match=f"'{stray}' in row 32 does not fit the numbers in 'x'"):
        read_column([*MEASURED, stray])
    assert read_column([*MEASURED, stray], types={"x": "number"}).isna().sum() == 1


@pytest.mark.parametrize(
    "cells",
    [
        [f"{number}{unit}" for number in MEASURED for unit in "KM"],
        [f"{sign}{number}" for number in MEASURED for sign in "$€"],
        [*map(str, range(50)), "<1", "<2", "<5", ">90"],
    ],
)
def test_mixed_units_and_bounds_do_not_make_categories(read_column, cells):
    with pytest.raises(InputError, match="does not fit the numbers"):
        read_column(cells * 2)


@pytest.mark.parametrize("separator", ";\t")
@pytest.mark.parametrize("mark", ".,")
def test_thousands_or_decimals_is_not_guessed(read_column, mark, separator):
    cells = [f"1{mark}234", "987"]
    with pytest.raises(InputError, match="set `decimal`"):
        read_column(cells, separator=separator)
    assert read_column(cells, separator=separator, decimal=mark)[0] == 1.234
    assert read_column(cells, separator=separator, decimal=".,".replace(mark, ""))[0] == 1234


def test_other_columns_settle_the_decimal_mark(saved):
    features, _ = read_table(saved("a;b;c;y\n1.234;1,234;0,5;p\n987;987;1,5;q\n"), "y")
    assert features.iloc[0].tolist() == [1234, 1.234, 0.5]


@pytest.mark.parametrize(
    "cells",
    [
        ["0", "1", "2", "3+"],
        ["10-19", "20-29"],
        ["1st", "2nd"],
        ["0x1F", "0x20"],
        ["None", "unknown", "-"],
        ["EU", "NA", "APAC"],
        ["may", "jun"],
        [f"{row}{seat}" for row in range(20) for seat in "ABCD"],
        ["AA", "Aa", "aa"],
    ],
)
def test_categories_stay_as_typed(read_column, cells):
    assert read_column(cells * 9).tolist() == cells * 9


def test_missing_markers(read_column):
    assert read_column(["a", "NA", "?", "null", "a"]).isna().sum() == 3
    assert read_column(["a", "NA", "x", "a"], missing=["x"]).dropna().tolist() == ["a", "NA", "a"]
    assert read_column(["1", "-999", "2"], missing=[-999]).dropna().tolist() == [1, 2]


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2024-02-01T12:00:00Z"],
        ["2024/01/31", "2024-02-01 13:00+01:00"],
        ["31/01/2024", "01/02/2024 12:00"],
        ["1/31/24", "2/1/24 12:00 PM"],
        ["31.01.2024", "01.02.2024 12:00:00"],
        ["31-Jan-24", "February 1, 2024 12:00"],
    ],
)
def test_dates_become_days(read_column, cells):
    np.testing.assert_array_equal(read_column([*cells, ""]), [19753, 19754.5, np.nan])


@pytest.mark.parametrize("form", ["15/03/{:02}", "15-Mar-{:02}", "15MAR{:02} 00:00"])
@pytest.mark.parametrize(
    "years", [[1935, 1952, 1988], [1998, 2003], [2024, 2039, 2054], range(1925, 2010), [2024]]
)
def test_two_digit_years_lie_close_together(read_column, form, years):
    expected = read_column([f"{year}-03-15" for year in [*years] * 2]).tolist()
    assert read_column([form.format(year % 100) for year in [*years] * 2]).tolist() == expected


def test_the_dates_that_stand_for_never_and_always(read_column):
    assert read_column(["9999-12-31", "0001-01-01"]).tolist() == [2932896, -719162]


def test_a_column_declared_as_dates(read_column):
    cells = ["19700102", "25571", "Sun Jan 4 00:00:00 1970"]
    assert read_column(cells, types={"x": "date"}).tolist() == [1, 2, 3]
    with pytest.raises(InputError, match="none of its cells"):
        read_column(["1", "2"], types={"x": "date"})


def test_times_become_fractions_of_a_day(read_column):
    assert read_column(["06:00", "6:00 pm"]).tolist() == [0.25, 0.75]


def test_day_and_month_are_not_guessed(read_column):
    with pytest.raises(InputError, match=r"'01/02/1970' in row 2 .* set `date_order`"):
        read_column(["01/02/1970", "03/01/1970"])
    assert read_column(["01/02/1970", "03/01/1970"], date_order="day-first").tolist() == [31, 2]
    with pytest.raises(InputError, match="'01/15/1970' in row 4 does not fit the dates"):
        read_column(["13/01/1970", "14/01/1970", "01/15/1970"])


SCATTERED = [1000 + 37 * row % 101 for row in range(40)]


@pytest.mark.parametrize(
    ("name", "cells", "kept"),
    [
        ("", range(40), False),
        ("Unnamed: 0", SCATTERED, False),
        ("n", range(1, 41), False),
        ("customerID", SCATTERED, False),
        ("ID", ["", *SCATTERED], False),
        ("order_no", SCATTERED, False),
        ("email", [f"a{row}@example.org" for row in range(40)], False),
        ("blank", [""] * 40, False),
        ("amount paid", SCATTERED, True),
        ("price index", SCATTERED, True),
        ("year", range(1980, 2020), True),
        ("store_id", [1, 2] * 20, True),
        ("answer", ["I do not agree at all", "I agree in every way"] * 20, True),
        ("town", [f"t{row % 5000}" for row in range(7000)], True),
    ],
)
def test_identifiers_are_left_out(read_column, name, cells, kept):
    assert (read_column(cells, name) is not None) == kept
    assert read_column(cells, name, types={0: "category"}).dtype == "category"


@pytest.mark.parametrize(
    "classes",
    [
        ["1.", "2.", "10."],
        ["01", "02"],
        ["1.1", "1.10"],
        ["None", "Some"],
        ["EU", "NA"],
        ["No", "Yes"],
        ["A", "a"],
        ["FALSE", "TRUE"],
        [-1, 2, 10],
    ],
)
def test_labels_come_back_as_typed_and_in_order(read_labels, classes):
    labels = read_labels(classes[::-1] * 3)
    assert labels.tolist() == classes[::-1] * 3
    assert labels.sort_values().unique().tolist() == classes


def test_one_class_typed_in_two_ways(read_labels):
    assert read_labels(["a", " a ", "b\xa0", "b"]).tolist() == ["a", "a", "b", "b"]
    assert read_labels(["1", "1.0", "1", "0"]).tolist() == [1, 1, 1, 0]
    assert read_labels(["Yes", "yes", "Yes", "No"]).tolist() == ["Yes", "Yes", "Yes", "No"]


def test_na_as_a_label(read_labels):
    assert read_labels(["0", "1", "NA", "?"]).tolist() == [0, 1]
    assert len(read_labels(["cat", "dog"] * 5 + ["NA"])) == 10
    with pytest.raises(InputError, match="could be a class or a missing label"):
        read_labels(["cat", "dog", "NA"])
    assert read_labels(["cat", "dog", "NA"], missing=[]).tolist() == ["cat", "dog", "NA"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["a", " a"], "only one class, 'a'"),
        (["", "?"], "no labels"),
        (MEASURED, "is continuous"),
        (SCATTERED, "is continuous"),
        ([f"c{row}" for row in range(40)], "looks like an identifier"),
    ],
)
def test_targets_that_are_not_classes(read_labels, cells, message):
    with pytest.raises(InputError, match=message):
        read_labels(cells)


def test_many_classes_and_tiny_ones(read_labels):
    assert read_labels([*range(200)] * 3 + [200]).nunique() == 201
    assert read_labels(SCATTERED, types={"y": "category"}).nunique() == 40


@pytest.mark.parametrize(("source", "names"), [("model", ["x"]), ("survey", ["x", "label_source"])])
def test_a_cleaned_tables_label_source_is_no_feature(saved, source, names):
    dataset = read_dataset(saved(f"x,y,label_source\n5,a,given\n3,b,{source}\n4,,\n"), "y")
    assert list(dataset.features) == names


def test_groups_drops_and_the_summary(saved):
    path = saved("id,home,secret,x,y\n1,h,1,0.5,a\n2,h,2,,b\n3,,3,1,a\n4,,4,2,a\n")
    dataset = read_dataset(path, "y", ReadSettings(group="Home", drop=["secret"]))
    assert dataset.groups[0] == dataset.groups[1]
    assert len(set(dataset.groups)) == 3
    assert dataset.summary().splitlines() == [
        "4 rows, 1 feature (number: 1), 2 classes, 1 missing cell",
        "Classes of 'y':",
        "  a  3 rows",
        "  b  1 row",
        "Features:",
        "  x  number, 1 missing",
        "Left out the column 'id': an identifier.",
        "Left out the column 'home': the group.",
        "Left out the column 'secret': listed in `drop`.",
    ]


def test_annotators_identifiers_and_rows_as_typed(saved):
    path = saved("id,by,x,y\n1,ann,$5,a\n2,bo,$6,\n3,,$7,b\n4,bo,$8,a\n")
    dataset = read_dataset(path, "y", ReadSettings(annotator="by"))
    assert list(dataset.features) == ["x"]
    assert dataset.annotators.codes.tolist() == [0, -1, 1]
    assert dataset.annotators.categories.tolist() == ["ann", "bo"]
    assert dataset.identifiers == ["id"]
    assert dataset.cells.columns[2].to_pylist() == ["$5", "$6", "$7", "$8"]
    assert dataset.positions.tolist() == [0, 2, 3]

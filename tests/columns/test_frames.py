"""A column has the same type and values, whether it comes from a file or in a DataFrame."""

import numpy as np
import pandas as pd
import pytest

import adanb
from adanb import InputError, NaiveBayesClassifier, read_table
from adanb.learning.core.encoding import TableEncoder

pytestmark = pytest.mark.filterwarnings("ignore:.*Left out")
ROWS = range(24)
CELLS = {
    "id": [f"c{row}" for row in ROWS],
    " price ": [f"${1200 + 70 * row:,}" for row in ROWS],
    "share": [f"{row / 10}%" for row in ROWS],
    "total": [" " if row == 3 else f"{row}.5" for row in ROWS],
    "day": [f"2020-01-{row + 1:02}" for row in ROWS],
    "born": [f"{row + 1:02}/03/{35 + row}" for row in ROWS],
    "flag": ["TRUE", "FALSE"] * 12,
    "plan": ["01", "02", "", "10"] * 6,
    "extras": ["None", "Some", "All"] * 8,
    "note": [f"asked about the bill for month {row}" for row in ROWS],
    "y": ["a"] * 12 + ["b"] * 12,
}


@pytest.fixture
def path(tmp_path):
    pd.DataFrame(CELLS).to_csv(tmp_path / "a.csv", index=False)
    return tmp_path / "a.csv"


def encoded(encoder, frame):
    return encoder.encode(encoder.select(frame))


@pytest.mark.parametrize(
    "options", [{}, {"parse_dates": ["day"]}, {"dtype": str}, {"dtype_backend": "pyarrow"}]
)
def test_a_raw_frame_encodes_as_the_readers_does(path, options):
    X, _ = read_table(path, "y", types={"plan": "category"})
    encoder, raw = TableEncoder.fit(X), pd.read_csv(path, **options).iloc[:, ::-1]
    expected = encoder.encode(X)
    np.testing.assert_array_equal(encoded(encoder, raw), expected)
    np.testing.assert_array_equal(encoded(encoder, X.iloc[:, ::-1]), expected)
    for row in (0, 2, 3):
        np.testing.assert_array_equal(encoded(encoder, raw.iloc[[row]]), expected[[row]])


def test_the_rules_outlast_arrow_files_and_model_files(path, tmp_path):
    X, y = read_table(path, "y")
    X.to_feather(tmp_path / "X.arrow")
    model = NaiveBayesClassifier().fit(pd.read_feather(tmp_path / "X.arrow")[2:], y[2:])
    adanb.save(model, tmp_path / "m.adanb")
    from_raw = adanb.load(tmp_path / "m.adanb").predict_proba(pd.read_csv(path))
    np.testing.assert_array_equal(from_raw, model.predict_proba(X))


def test_a_raw_frame_is_typed_as_its_file_is(path):
    names = ["price", "share", "total", "day", "born", "note"]
    X = read_table(path, "y")[0][names]
    raw = pd.read_csv(path).rename(columns=str.strip)[names]
    for frame in (raw, raw.astype({"day": "datetime64[ns]"})):
        encoder = TableEncoder.fit(frame)
        assert encoder.text_columns == [5]
        np.testing.assert_array_equal(encoder.encode(frame), TableEncoder.fit(X).encode(X))


def test_digits_held_as_strings_are_codes():
    frame = pd.DataFrame({"zip": ["01234", "9"], "size": pd.Categorical(["1.5", "2.5"])})
    assert TableEncoder.fit(frame).categories == [["01234", "9"], ["1.5", "2.5"]]


def test_markers_and_the_names_that_pandas_gives(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("a,a,,y\n1,-999,3,p\n4,5,6,q\n")
    encoder = TableEncoder.fit(read_table(path, "y", missing=[-999])[0])
    np.testing.assert_array_equal(encoded(encoder, pd.read_csv(path)), [[1, np.nan, 3], [4, 5, 6]])


def test_raw_cells_that_do_not_fit(path):
    encoder, raw = TableEncoder.fit(read_table(path, "y")[0]), pd.read_csv(path)
    with pytest.raises(InputError, match="lacks 1 column: 'day'"):
        encoded(encoder, raw.drop(columns="day"))
    with pytest.raises(InputError, match="add the % signs"):
        encoded(encoder, raw.assign(share=1.5))
    with pytest.raises(InputError, match="'soon' in row 0 does not fit the dates"):
        encoded(encoder, raw.assign(day="soon"))


@pytest.mark.parametrize(
    ("cell", "is_text"),
    [
        ("Printer not working, {}", True),
        ("THE PARCEL CAME {} DAYS LATE AND WAS OPEN", True),
        ("Заказ {} пришёл слишком поздно", True),
        ("我的订单{}还没有送到请尽快处理", True),
        ("注文{}がまだ届いていません", True),
        ("พัสดุ{}ยังมาไม่ถึงกรุณาตรวจสอบด้วย", True),
        ("Braund{}, Mr. Owen Harris", False),
        ("{} Long Acre Road London", False),
        ("王小明{}", False),
        ("ab12 cd34 ef56 {}", False),
        ("https://example.org/a/b/c/{}", False),
    ],
)
def test_free_text_is_told_from_names_and_codes(tmp_path, cell, is_text):
    cells = [*map(cell.format, ROWS), np.nan]
    frame = pd.DataFrame({"x": cells, "z": 1.5})
    frame.assign(y=np.arange(25) % 2).to_csv(tmp_path / "a.csv", index=False)
    assert TableEncoder.fit(frame).text_columns == [0] * is_text
    assert ("x" in read_table(tmp_path / "a.csv", "y")[0]) == is_text

    forced, _ = read_table(tmp_path / "a.csv", "y", types={"x": "text"})
    pd.testing.assert_series_equal(forced["x"], frame["x"])
    assert TableEncoder.fit(forced[:3]).text_columns == [0]

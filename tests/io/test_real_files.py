import zipfile

import pytest

from adanb import read_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
# File, target, rows, numeric features, category features, classes.
READINGS = [
    ("as-saved/Telco-Customer-Churn.csv", "Churn", 7043, 4, 15, 2),
    ("as-saved/Dry_Bean_decimal_comma.csv", "Class", 10833, 16, 0, 7),
    ("as-saved/Dry_Bean_Dataset.xlsx", "Class", 13611, 16, 0, 7),
    ("as-saved/default of credit card clients.csv", "default payment next month", 30000, 23, 0, 2),
    ("benchmark/letter-recognition.data", 0, 20000, 16, 0, 26),
    ("benchmark/spambase.data", -1, 4601, 57, 0, 2),
    ("benchmark/agaricus-lepiota.data", 0, 8124, 0, 22, 2),
    ("benchmark/bank-full.csv", "y", 45211, 7, 9, 2),
    ("benchmark/Dry_Bean_tabs.csv", "Class", 13611, 16, 0, 7),
    ("benchmark/cm1.arff", "defects", 498, 21, 0, 2),
    ("benchmark/xAPI-Edu-Data.csv", "Class", 480, 4, 12, 3),
    ("weka/breast-cancer.arff", -1, 286, 0, 9, 2),
    ("weka/contact-lenses.arff", -1, 24, 0, 4, 3),
    ("weka/credit-g.arff", -1, 1000, 7, 13, 2),
    ("weka/diabetes.arff", -1, 768, 8, 0, 2),
    ("weka/glass.arff", -1, 214, 9, 0, 6),
    ("weka/iris.arff", -1, 150, 4, 0, 3),
    ("weka/labor.arff", -1, 57, 8, 8, 2),
    ("weka/vote.arff", -1, 435, 0, 16, 2),
    ("weka/weather.nominal.arff", -1, 14, 0, 4, 2),
    ("weka/weather.numeric.arff", -1, 14, 2, 2, 2),
]


def counts(features, labels):
    numeric, category = (features.select_dtypes(kind).shape[1] for kind in ("number", "category"))
    return len(features), numeric, category, labels.nunique()


@pytest.mark.parametrize("reading", READINGS, ids=lambda reading: reading[0])
def test_reading(real_data, reading):
    file, target, *expected = reading
    assert list(counts(*read_table(real_data / file, target))) == expected


def test_telco(real_data):
    features, labels = read_table(real_data / "as-saved/Telco-Customer-Churn.csv", "Churn")
    assert features["TotalCharges"].isna().sum() == 11
    assert "customerID" not in features
    assert set(labels) == {"Yes", "No"}


def test_dry_beans_are_the_same_in_each_format(real_data):
    workbook, _ = read_table(real_data / "as-saved/Dry_Bean_Dataset.xlsx", "Class")
    tabs, _ = read_table(real_data / "benchmark/Dry_Bean_tabs.csv", "Class")
    commas, _ = read_table(real_data / "as-saved/Dry_Bean_decimal_comma.csv", "Class")
    assert ((workbook - tabs).abs() <= 1e-9 * tabs).all(axis=None)
    assert commas.iloc[0].tolist() == pytest.approx(tabs.iloc[0].tolist(), rel=1e-6)


@pytest.mark.parametrize(
    ("archive", "member", "target", "expected"),
    [
        ("adult.zip", "adult.test", -1, (16281, 6, 8, 2)),
        ("dota2+games+results.zip", "dota2Test.csv", 0, (10294, 116, 0, 2)),
        ("isolet.zip", "isolet5.data.Z", -1, (1559, 617, 0, 26)),
    ],
)
def test_uci_members(real_data, tmp_path, archive, member, target, expected):
    with zipfile.ZipFile(real_data / "uci" / archive) as members:
        assert counts(*read_table(members.extract(member, tmp_path), target)) == expected

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import adanb
from adanb import InputError
from adanb._utils.files import write_text
from adanb.cli.audit import audit
from adanb.cli.predict import predict
from adanb.io.reading import read_dataset
from adanb.project import paths

PARAMS = """
datasets: {%s}
split: {test_size: 0.3, seed: 0}
noise: {rate: 0.0, kind: uniform, seed: 0}
experiments: {tuned: {}}
paper: false
"""
ENTRY = "{path: train.csv, target: y}"
OUTPUT = Path("out.csv")


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="new.csv"):
    write_text(name, text)
    return Path(name)


def prepare(text):
    dataset = read_dataset(saved(text, "train.csv"), "y")
    write_text(paths.schema("shop"), dataset.schema.to_json())
    return dataset


@pytest.fixture
def project():
    """What `dvc repro` leaves for `predict`: low spending is class `02`, high is `10`."""
    saved(PARAMS % f"shop: {ENTRY}", "params.yaml")
    dataset = prepare("spend,plan,y\n" + "1.5,a,02\n2.5,b,02\n90,a,10\n95,b,10\n" * 5)
    model = adanb.NaiveBayesClassifier().fit(dataset.features, dataset.labels.to_numpy())
    adanb.save(model, paths.model("tuned", "shop", "nb"))


def test_rows_keep_their_order_and_spelling(project):
    predict(saved("note;Plan;spend\n=A1;a;90,0\n007;gold;-1,50\nNA;;95\n"), OUTPUT, "nb")
    written = pd.read_csv(OUTPUT, dtype=str, keep_default_na=False)
    assert written.iloc[:, :4].to_dict("list") == {
        "note": ["'=A1", "007", "NA"],
        "Plan": ["a", "gold", ""],
        "spend": ["90,0", "-1,50", "95"],
        "prediction": ["10", "02", "10"],
    }
    probabilities = written[["probability_02", "probability_10"]].astype(float)
    assert probabilities.sum(axis=1).tolist() == pytest.approx([1, 1, 1])
    assert probabilities.to_numpy().argmax(axis=1).tolist() == [1, 0, 1]


def test_an_earlier_prediction_column_is_kept(project):
    predict(saved("spend,plan,Prediction\n1.5,a,mine\n"), OUTPUT, "nb")
    written = pd.read_csv(OUTPUT, dtype=str)
    assert written.loc[0, ["Prediction", "new_prediction"]].tolist() == ["mine", "02"]


def test_failures_leave_the_input_and_an_earlier_output(project):
    new = saved("spend\n1\n")
    OUTPUT.write_text("earlier")
    Path("link.csv").hardlink_to(new)
    for output, message in [
        (OUTPUT, "lacks 1 column: 'plan'"),
        (new.resolve(), "is the input file"),
        (Path("link.csv"), "is the input file"),
        (Path("out.xlsx"), "ends in .csv"),
    ]:
        with pytest.raises(InputError, match=message):
            predict(new, output, "nb")
    assert (new.read_text(), OUTPUT.read_text()) == ("spend\n1\n", "earlier")


def test_the_data_set_is_named_when_there_are_several(project):
    saved(PARAMS % f"shop: {ENTRY}, other: {ENTRY}", "params.yaml")
    new = saved("spend,plan\n95,b\n")
    with pytest.raises(InputError, match=r"--dataset .* 'shop', 'other'"):
        predict(new, OUTPUT, "nb")
    with pytest.raises(InputError, match="no trained nb model of other"):
        predict(new, OUTPUT, "nb", "other")
    predict(new, OUTPUT, "nb", "shop")
    assert pd.read_csv(OUTPUT)["prediction"].tolist() == [10]


def test_a_model_of_other_columns_is_refused(project):
    prepare("spend,plan,y\n1,7,02\n2,8,10\n")
    with pytest.raises(InputError, match="older than the data"):
        predict(saved("spend,plan\n1,7\n"), OUTPUT, "nb")


def labelled(features, labels):
    table = pd.DataFrame(features).add_prefix("x").assign(y=np.where(labels, "Yes", "No"))
    return saved("A title\n\n" + table.to_csv(index=False))


def test_audit_lists_flipped_rows_under_their_numbers_in_the_file(capsys):
    truth = np.arange(400) % 2
    flipped = np.arange(400) % 11 == 0
    features = np.random.default_rng(0).normal(size=(400, 3)) + 6 * truth[:, None]
    audit(labelled(features, truth ^ flipped), "y", OUTPUT)

    suspects = pd.read_csv(OUTPUT)
    assert list(suspects) == ["row", "given", "suggested", "probability"]
    first_row = 4  # below the title, an empty row and the header
    assert len(set(suspects["row"]) ^ set(np.flatnonzero(flipped) + first_row)) <= 3
    assert (suspects["given"] != suspects["suggested"]).all()
    rate = capsys.readouterr().out.partition("Estimated noise rate: ")[2].partition("%")[0]
    assert float(rate) == pytest.approx(100 * flipped.mean(), abs=2)


def test_audit_gives_no_rate_for_random_labels(capsys):
    rng = np.random.default_rng(0)
    audit(labelled(rng.normal(size=(400, 3)), rng.integers(2, size=400)), "y", OUTPUT)
    printed = capsys.readouterr().out
    assert "too near chance" in printed
    assert "%" not in printed

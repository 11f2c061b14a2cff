import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import adanb
from adanb import InputError
from adanb._utils.files import write_text
from adanb.cli.predict import predict
from adanb.project import paths

OUTPUT = Path("out.csv")


def saved(text, name="new.csv"):
    write_text(name, text)
    return Path(name)


@pytest.fixture
def model(tmp_path, monkeypatch):
    """A model file: low spending is class `02`, and high is `10`."""
    monkeypatch.chdir(tmp_path)
    rows = "1.5,a,02\n2.5,b,02\n90,a,10\n95,b,10\n" * 5
    table = adanb.read_table(saved("spend,plan,y\n" + rows, "train.csv"), "y")
    adanb.save(adanb.NaiveBayesClassifier().fit(*table), "shop.adanb")
    return "shop.adanb"


def test_rows_keep_their_order_and_spelling(model):
    predict(saved("note;Plan;spend\n=A1;a;90,0\n007;gold;-1,50\nNA;;95\n"), OUTPUT, model)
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


def test_each_of_the_models_classes_gets_a_probability(model):
    X, y = adanb.read_table("train.csv", "y")
    adanb.save(adanb.NaiveBayesClassifier().fit(X, y.astype(str).replace("02", "low")), model)
    predict(saved("spend,plan\n1.5,a\n"), OUTPUT, model)
    assert list(pd.read_csv(OUTPUT))[-2:] == ["probability_10", "probability_low"]


def test_reasons_quote_the_cell_that_decides(model):
    for _ in range(2):
        predict(saved("Plan;Spend\na;90,0\nb;1,50\n"), OUTPUT, model, explain=True)
    assert pd.read_csv(OUTPUT)["reasons"].tolist() == ["spend = 90,0", "spend = 1,50"]


def test_a_model_of_the_last_version_gives_reasons(old_project):
    predict(Path("../new.csv"), OUTPUT, explain=True)
    assert pd.read_csv(OUTPUT)["reasons"].str.contains("(?:plan|zip|spend|joined) = ").any()


def test_the_models_threshold_decides(model):
    cautious = adanb.NaiveBayesClassifier(threshold=0.0, pos_label="10")
    adanb.save(cautious.fit(*adanb.read_table("train.csv", "y")), model)
    predict(saved("spend,plan\n1.5,a\n"), OUTPUT, model)
    written = pd.read_csv(OUTPUT).iloc[0]
    assert written["prediction"] == 10 and written["probability_10"] < 0.5


def test_a_model_of_a_plain_frame_predicts_a_file(model):
    frame = pd.DataFrame({"spend": [1, 2, 90, 95] * 5, "plan": list("ab") * 10})
    adanb.save(adanb.NaiveBayesClassifier().fit(frame, [0, 0, 1, 1] * 5), model)
    predict(saved("plan,spend\na,95\nb,1\n"), OUTPUT, model)
    assert pd.read_csv(OUTPUT)["prediction"].tolist() == [1, 0]


def test_an_earlier_prediction_column_is_kept(model):
    for _ in range(2):
        predict(saved("spend,plan,Prediction\n1.5,a,mine\n"), OUTPUT, model)
    written = pd.read_csv(OUTPUT, dtype=str)
    assert written.loc[0, ["Prediction", "new_prediction"]].tolist() == ["mine", "02"]


def test_failures_leave_the_input_and_an_earlier_output(model):
    predict(saved("spend,plan\n1,a\n"), OUTPUT, model)
    earlier, new = OUTPUT.read_text(), saved("spend\n1\n")
    Path("link.csv").hardlink_to(new)
    for output, message in [
        (OUTPUT, "lacks 1 column: 'plan'"),
        (new.resolve(), "is an input file"),
        (Path("link.csv"), "is an input file"),
        (Path(model), "is an input file"),
        (Path("out.xlsx"), "ends in .csv"),
    ]:
        with pytest.raises(InputError, match=message):
            predict(new, output, model, force=True)
    assert (new.read_text(), OUTPUT.read_text()) == ("spend\n1\n", earlier)


@pytest.mark.parametrize("header", ["spend,plan,y", "x,prediction,probability_a,my notes"])
def test_another_table_is_replaced_only_by_force(model, header):
    new, theirs = saved("spend,plan\n1,a\n"), saved(f"{header}\n", "theirs.csv")
    with pytest.raises(InputError, match="--force"):
        predict(new, theirs, model)
    assert theirs.read_text() == f"{header}\n"
    predict(new, theirs, model, force=True)
    assert theirs.read_text().startswith("spend,plan,prediction")


def test_a_model_is_a_file_or_one_of_a_projects(model):
    for named, message in ("nb", "no project"), ("nb_adda", "a file or adaboost, nb, "):
        with pytest.raises(InputError, match=message):
            predict(saved("spend,plan\n1,a\n"), OUTPUT, named)


def test_the_data_set_is_named_when_there_are_several(old_project):
    other = "datasets:\n  other: {path: a.csv, target: y}\n"
    saved(paths.PARAMS.read_text().replace("\ndatasets:\n", f"\n{other}"), paths.PARAMS)
    with pytest.raises(InputError, match=r"--dataset .* 'other', 'members'"):
        predict(Path("../new.csv"), OUTPUT)
    with pytest.raises(InputError, match=r"has not made .*other/nb_ada"):
        predict(Path("../new.csv"), OUTPUT, dataset="other")


def test_an_old_model_answers_only_when_its_file_is_named(old_project):
    with Path("input/members.csv").open("a") as table:
        table.write("\n")
    with pytest.raises(InputError, match=r"input/members\.csv has changed.*`dvc repro`"):
        predict(Path("../new.csv"), OUTPUT)
    predict(Path("../new.csv"), OUTPUT, str(paths.model("tuned", "members", "nb_ada")))
    assert OUTPUT.read_bytes() == Path("../predictions.csv").read_bytes()


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("input(); print('word', flush=True); sys.exit(7)", 7),
        ("raise KeyboardInterrupt", 130),
        ("raise ImportError from KeyboardInterrupt", 130),
    ],
    ids=["work goes on after a closed pipe", "Ctrl-C", "Ctrl-C in an import"],
)
def test_an_interruption_prints_nothing(body, status):
    script = f"import sys\nfrom adanb.project.stage import run\ndef main(): {body}\nrun(main)"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        process.stdout.close()
        process.stdin.write(b"\n")
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", status)

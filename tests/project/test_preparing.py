import pandas as pd

from adanb.io.settings import ReadSettings
from adanb.project.preparing import read_files


def test_integers_are_narrowed_and_keep_their_values_across_a_training_and_a_test_file(tmp_path):
    train = pd.DataFrame({"byte": [-128, 127], "over": [0, 128], "huge": [-(2**40), 5]})
    test = pd.DataFrame({"byte": [300, -129], "over": [1, 2], "huge": [0.5, 1]})
    for name, table in ("train", train), ("test", test):
        pd.concat([table.assign(label=["a", "b"])] * 5).to_csv(
            tmp_path / f"{name}.csv", index=False
        )
    _, alone = read_files(tmp_path / "train.csv", None, "label", ReadSettings())
    assert alone.features.dtypes.tolist() == ["int8", "int16", "int64"]
    _, both = read_files(tmp_path / "train.csv", tmp_path / "test.csv", "label", ReadSettings())
    expected = pd.concat([train] * 5 + [test] * 5)
    assert both.features.to_numpy().tolist() == expected.to_numpy().tolist()

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from adanb._utils.files import write_text
from adanb.cli.audit import audit

OUTPUT = Path("out.csv")


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="new.csv"):
    write_text(name, text)
    return Path(name)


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

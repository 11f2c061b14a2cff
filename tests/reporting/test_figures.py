import warnings

import numpy as np
import pytest

from adanb.reporting import figures
from adanb.reporting.results import Facts, Results
from adanb.reporting.results_page import results_page
from adanb.reporting.scoring import score_as_paper


def paper_results(name, classes, in_paper=False):
    labels = np.arange(1000) % len(classes)
    wrong = (labels + 1) % len(classes)
    rows = np.arange(1000)
    predicted = {
        "adaboost": np.where(rows < 800, labels, wrong),
        "nb": np.where((rows >= 200) & (rows < 900), labels, wrong),
    }
    facts = Facts(name, in_paper, 3000, 1000, 5, 2, classes, 1 if len(classes) == 2 else None)
    return Results([facts], {"paper": {name: score_as_paper(facts, labels, predicted)}}, 0.0)


def test_a_paper_score_always_comes_with_its_share_and_the_published_value():
    page = results_page(paper_results("adult", ["no", "yes"], in_paper=True))
    assert "75.00 on 80% of test rows" in page
    assert "85.71 on 70% of test rows" in page
    [row] = [line for line in page.splitlines() if line.startswith("| ADA+NB")]
    assert "75.00 (86.39)" in row and "80.0%" in row


@pytest.mark.parametrize("n_classes", [2, 200])
def test_awkward_names_are_drawn_without_a_warning_and_always_alike(n_classes, tmp_path):
    classes = [rf"$\frac{{ é {'long ' * 30}{number}$" for number in range(n_classes)]
    results = paper_results("x" * 64, classes)
    with warnings.catch_warnings(action="error"):
        for name in "a.png", "b.png":
            figures.draw_confusion(results, "paper", results.datasets[0], tmp_path / name)
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()

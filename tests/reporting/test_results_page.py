import json
import re
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt

from adanb.learning.metrics.appraisal import measure_probabilities
from adanb.project import paths
from adanb.project.stage import read_json
from adanb.reporting.metric_files import write_metrics
from adanb.reporting.results import CLASSIFIERS, LEARNER, Facts
from adanb.reporting.results_page import results_page
from adanb.reporting.scoring import score_every_row

ROOT = Path(__file__).parents[2]


def opening(results):
    return results_page(results).split("\n## ")[1]


def warnings_of(results):
    return re.findall(r"\*\*Warning:\*\* (.*)", opening(results))


def rows_of(page, first_cell):
    cells = ([cell.strip() for cell in line.split("|")[1:-1]] for line in page.splitlines())
    return [row for row in cells if row[:1] == [first_cell]]


def test_a_sound_model_opens_with_its_baselines_and_no_warning(simulated):
    results = simulated(skill={"logistic": 1}, noise_range=[0.0123, 0.0871])
    text = opening(results)
    assert re.search(r"Always guessing 'No' gets (69|70)\.\d%: the model is better", text)
    assert re.search(r"Logistic regression gets \S+: the model is better\. Its AUC.*better", text)
    assert "1.2% to 8.8% of the training labels are random slips" in text
    assert "against the given labels" in text and "pattern would not show" in text
    assert warnings_of(results) == []


def test_a_table_is_never_called_clean(simulated):
    page = results_page(simulated(noise_range=[0, 0]))
    assert "0% to 0.1%" in page and "pattern would not show" in page and "clean" not in page


def test_a_model_that_never_finds_the_rare_class_is_called_out(simulated):
    results = simulated(shares=(0.9, 0.1), skill={"nb_ada": 0})
    assert results.scores["tuned"]["churn"]["nb_ada"].accuracy > 0.88
    found = " ".join(warnings_of(results))
    for words in "not clearly above", "better than chance", "Logistic", "none of the test rows":
        assert words in found
    assert rows_of(results_page(results), "Yes")[0][2:5] == ["0", "", "0.0%"]


def test_a_perfect_score_and_a_leak_get_a_warning(simulated):
    results = simulated(skill={"nb_ada": 9})
    assert "no mistake at all" in warnings_of(results)[0]
    results.datasets[0].leaks = ["The column 'left_on' gives the label away."]
    assert warnings_of(results) == results.datasets[0].leaks


def test_a_threshold_is_shown_and_may_cost_accuracy(simulated):
    results = simulated(shares=(0.9, 0.1), skill=dict.fromkeys(["nb_ada", "logistic"], 0.5))
    assert "not clearly above" in warnings_of(results)[0]
    decision = {"threshold": {"recall": 0.8}, "cut_off": 0.2714}
    results.scores["tuned"]["churn"]["nb_ada"].decision = decision
    assert "{recall: 0.8}, it answers 'Yes' from a probability of 0.271." in opening(results)
    assert "not clearly above" not in opening(results)


@pytest.mark.parametrize(("dropped", "verdict"), [(0, "it dropped no rows"), (400, "better")])
def test_a_filter_is_credited_only_if_it_acted(simulated, dropped, verdict):
    page = results_page(simulated(skill={"nb": 0.5}, dropped=dropped))
    assert rows_of(page, "churn")[0][1:4] == ["ADA+NB", "NB", verdict]


def test_checks_give_the_rate_of_all_mistakes_and_a_second_score(simulated, review):
    results = simulated(skill={"nb_ada": 9}, review=review, corrected=True)
    text = opening(results)
    assert "gets **100.0%** of 2,000" in text
    assert "100 test rows checked at random, the model gets **0.0%** right" in text
    assert "65 wrong among 200" in text and "9.0% are wrong (95% interval: 5.0% to 16.0%)" in text
    assert "random slips" not in text
    assert rows_of(results_page(results), "churn")[1][3] == "better on given labels"
    assert rows_of(results_page(results), "NB+ADA")[0][-1] == "0.0% (0.0% to 3.6%)"


def test_a_model_that_learned_corrections_is_not_blamed_for_leaving_given_labels(simulated, review):
    skill = {"nb_ada": 0.01, "logistic": 9}
    assert "not clearly above" in opening(simulated(skill=skill))
    text = opening(simulated(skill=skill, review=review, corrected=True))
    assert "not clearly above" not in text and "a better model may score lower" in text
    assert "gets 100.0%: on given labels, the model is worse" in text
    assert "and logistic regression gets 0.0%." in text


def test_metrics_hold_the_score_on_checked_test_rows(simulated, review, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_metrics(simulated(skill={"nb_ada": 9}, review=review))
    metrics = read_json(paths.metrics("tuned", "churn", "nb_ada"))
    assert [metrics[key] for key in ("accuracy", "checked_accuracy", "checked_rows")] == [1, 0, 100]


def test_copies_of_the_test_rows_add_no_certainty():
    rng = np.random.default_rng(0)
    labels, chances = rng.integers(2, size=100), rng.dirichlet([1, 1], (4, 100))
    facts = Facts("t", False, 300, 100, 1, 0, ["a", "b"], 1, train_counts=[90, 110])
    filtering = {name: {"rows": 200, "dropped": 0} for name in LEARNER}

    def certainty(rows, groups):
        outcomes = [measure_probabilities(p[rows], labels[rows], 1, groups) for p in chances]
        outcomes = dict(zip(CLASSIFIERS, outcomes, strict=True))
        score = score_every_row(facts, labels[rows], outcomes, filtering, {}, groups)["nb_ada"]
        tests = score.p_value, score.baselines["guess"].p_value
        return [*score.interval, *tests, *score.jackknife["auc"], *score.jackknife["accuracy"]]

    copies = np.arange(500) // 5
    assert certainty(copies, copies) == pytest.approx(certainty(np.arange(100), None), abs=1e-5)


def test_a_class_with_no_training_row_is_named_without_advice(simulated):
    results = simulated(skill={"nb_ada": 0})
    results.datasets[0].train_counts[1] = 0
    assert "Only test rows have 'Yes'" in opening(results) and "`threshold`" not in opening(results)


@pytest.mark.parametrize(("shares", "advice"), [((0.9, 0.1), "recall"), ((0.1, 0.9), "balanced")])
def test_the_advised_threshold_favours_the_class_that_is_missed(simulated, shares, advice):
    warnings = warnings_of(simulated(shares=shares, skill={"nb_ada": 1}))
    assert advice in next(line for line in warnings if "`threshold`" in line)


def test_a_users_names_stay_text(simulated):
    results, name = simulated(skill={"nb_ada": 0}), "<b>*x*</b> [a](b) `c`"
    results.datasets[0].classes, results.datasets[0].leaks = [name, name + "!"], [name]
    score = results.scores["tuned"]["churn"]["nb_ada"]
    score.importances[0]["column"], score.decision = name, {"class_weight": {name: 2}}
    html = MarkdownIt().enable("table").render(results_page(results))
    assert not re.search("<b>|<em>|<a |<code>c<", html)


def test_a_paper_score_always_comes_with_its_share_and_the_published_value(simulated):
    results = simulated("adult", skill={"adaboost": 1}, in_paper=True)
    page, score = results_page(results), results.scores["paper"]["adult"]["ada_nb"]
    assert score.share == pytest.approx(results.scores["fair"]["adult"]["adaboost"].accuracy)
    assert f"{100 * score.accuracy:.2f} on {score.share:.0%} of test rows" in page
    row = rows_of(page, "ADA+NB")[0]
    assert row[1] == f"{100 * score.accuracy:.2f} (86.39)" and row[-1] == f"{score.share:.1%}"


def test_metrics_files_keep_the_papers_keys(simulated, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_metrics(simulated("adult", in_paper=True))
    fair, tuned = (
        json.loads(paths.metrics(name, "adult", "nb").read_text()) for name in ("fair", "tuned")
    )
    assert " ".join(fair) == "accuracy error_rate precision f1 sensitivity specificity rows"
    assert tuned.keys() - fair.keys() == {"balanced_accuracy", "log_loss", "auc"}
    left_out = json.loads(paths.JACKKNIFE.read_text())["metrics/tuned/adult/nb.json"]
    for name, values in left_out.items():
        assert sum(values) / len(values) == pytest.approx(tuned[name], abs=2e-4)


def test_the_readmes_table_of_the_paper_is_that_of_the_results():
    """The README may leave rows out, and writes a share of the test rows in brackets."""
    readme, page = ((ROOT / name).read_text("utf-8") for name in ("README.md", "results.md"))
    accuracy = page.partition("## Accuracy")[2].partition("\n## ")[0]
    accuracy = re.sub(r"on (\d+%) of test rows", r"(\1)", accuracy)
    for dataset in "Adult", "Covertype", "Dota2", "Isolet":
        quoted, written = rows_of(readme, dataset), rows_of(accuracy, dataset)
        assert quoted and [row for row in quoted if row not in written] == []

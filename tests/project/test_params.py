import pytest

import adanb
from adanb.cli.template import template
from adanb.project.params import load_params


@pytest.fixture
def edited(tmp_path):
    def load(old, new):
        text = (template() / "params.yaml").read_text()
        assert old in text
        (tmp_path / "params.yaml").write_text(text.replace(old, new))
        return load_params(tmp_path / "params.yaml", tracked=True)

    return load


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("n_estimators: 64", "n_estimator: 64", r"fair.adaboost: .*did you mean `n_estimators`\?"),
        ("n_estimators: 64", "n_estimators: many", "fair.adaboost: `n_estimators`.*'auto'.*'many'"),
        ("n_estimators: 64", "n_estimators: true", "fair.adaboost: `n_estimators` must be"),
        ("rule: posterior", "rule: postrior", "tuned.filter: .*'posterior'.*'postrior'"),
        ("test_size: 0.3", "test_size: 30", "split.test_size: should be less than 1, not 30"),
        ("learning_rate: 0.5", "learning_rate: -1", "overrides.fair.adaboost: `learning_rate`"),
        ("      fair:", "      fiar:", "isolet.overrides: no experiment is named fiar"),
        ("    target: income\n", "", "datasets.adult.target: is missing"),
        ("target: income", "taget: income", "datasets.adult: unknown key `taget`"),
        ("target: income", "target: income\n    test: t.csv", "adult: for a separate test file"),
        ("{cluster: category", "{cluster: word", "dota2.types.cluster: .*'category'"),
        ("  adult:", "  my data:", "datasets.my data: .*no dot or space"),
        ("downloads/adult.csv", "downloads/adlut.csv", "the downloads are adult, "),
        ("paper: true", "paper: true\nnosie: 1", "did you mean `noise`"),
        ("run_studies: []", "run_studies: [xapo]", "run_studies: no entry .* xapo"),
        ("paper: true", "paper: true\npositive: a", "`positive`; it goes in a data set's entry"),
        ("    seed: 0\n", "", "experiments.fair: .* Add `seed: 0`"),
        ("{cluster: category", "{3: category", 'dota2.types: .* Write "3" in quotes'),
        ("target: income", "target: income\n    threshold: {recal: 1}", "adult: `threshold` must"),
        ("  covertype:", "  2024:", 'datasets: .* Write "2024" in quotes'),
        ("paper: true", "paper: [", "not valid YAML"),
    ],
)
def test_a_mistake_is_named_in_one_line(edited, old, new, message):
    with pytest.raises(adanb.InputError, match=message) as caught:
        edited(old, new)
    assert "\n" not in str(caught.value)


def test_an_override_changes_one_setting_of_one_data_set():
    params = load_params(template() / "params.yaml")
    general = params.model_settings("fair", "adult")
    changed = general | {"adaboost": general["adaboost"] | {"learning_rate": 0.5}}
    assert params.model_settings("fair", "isolet") == changed != general


def test_tuned_is_the_packages_defaults_on_every_data_set():
    params = load_params(template() / "params.yaml")
    for dataset in params.datasets:
        settings = params.model_settings("tuned", dataset)
        assert repr(adanb.AdaBoostClassifier(**settings["adaboost"])) == "AdaBoostClassifier()"
        assert repr(adanb.NaiveBayesClassifier(**settings["nb"])) == "NaiveBayesClassifier()"
        assert repr(adanb.NBAdaClassifier(**settings["filter"])) == "NBAdaClassifier()"


def test_an_unquoted_yes_is_a_class_name(edited):
    assert edited('positive: ">50K"', "positive: Yes").datasets["adult"].positive == "Yes"

"""A few plain lines on the shipped model: is it any good, and what is wrong with it?"""

import json
from collections.abc import Iterator, Sequence

import numpy as np

from adanb.learning.metrics.significance import exact_interval, jackknife_test
from adanb.reporting.markdown import escape
from adanb.reporting.results import CLASSIFIERS, SHIPPED, SIGNIFICANCE, ClassScore, Facts, Score

_MOST_NAMED = 5
_FEW_ROWS = 20
_LARGE_MISCALIBRATION, _ROWS_TO_TELL = 0.1, 1_000
_OF_THE_MODEL = {
    "better": "the model is better",
    "worse": "the model is worse",
    "no clear difference": "the difference is within chance",
}


def summary(facts: Facts, score: Score) -> str:
    """Return a sentence and a list, in Markdown."""
    low, high = score.interval
    lines = [f"**Warning:** {problem}" for problem in problems(facts, score)]
    lines += [*_against_baselines(facts, score), *_decisions(facts, score), *_labels(score)]
    opening = (
        f"{CLASSIFIERS[SHIPPED]} gets **{score.accuracy:.1%}** of {score.rows:,} test rows right "
        f"(95% interval: {low:.1%} to {high:.1%})."
    )
    if _learned_corrections(score):
        opening += (
            " That is against the given labels, and the model has learned to depart from them where"
            " checks or votes show mistakes, so a better model may score lower."
        )
    return opening + "\n\n" + "\n".join(f"- {line}" for line in lines)


def problems(facts: Facts, score: Score) -> Iterator[str]:
    """Yield what a user should know before trusting the model."""
    yield from map(escape, facts.leaks[:_MOST_NAMED])
    if (more := len(facts.leaks) - _MOST_NAMED) > 0:
        yield f"{more} more of the columns give the label away."
    by_class = [counts for counts in score.by_class() if counts.rows]
    if score.accuracy == 1 and score.baselines["guess"].verdict == "better" and not facts.leaks:
        yield "It makes no mistake at all. Check that every column is known before the label is."

    # A threshold, class weights and corrections all give up agreement with the labels on purpose.
    seeks_agreement = not (_trades_accuracy(score) or _learned_corrections(score))
    if seeks_agreement and score.baselines["guess"].verdict != "better":
        yield "Its accuracy is not clearly above that of always guessing the commonest class."
    if "auc" in score.measures and _compare(score, "auc", 0.5) != "better":
        yield f"Its ranking is not clearly better than chance (AUC {score.measures['auc']:.2f})."
    if logistic := score.baselines.get("logistic"):
        is_less_accurate = seeks_agreement and logistic.verdict == "worse"
        if is_less_accurate or _auc_against(score, logistic) == "worse":
            yield "Logistic regression does better" + (
                " against the given labels, perhaps by learning their mistakes."
                if _learned_corrections(score)
                else "."
            )

    # A goal for recall is the positive class's, and would cost the other class even more rows.
    misses_positive = any(c.label == facts.positive and c.hits < c.rows / 2 for c in by_class)
    advice = "Set `threshold`" + (
        ", such as `{recall: 0.8}`," if misses_positive else " to `balanced`"
    )
    advice = "" if _trades_accuracy(score) else f" {advice} to find more."
    if unseen := [counts for counts in by_class if not facts.train_counts[counts.label]]:
        yield f"Only test rows have {_names(facts, unseen)}, so it cannot learn that."
    if never := [counts for counts in by_class if not counts.hits and counts not in unseen]:
        yield f"It finds none of the test rows of {_names(facts, never)}.{advice}"
        advice = ""
    if seldom := [counts for counts in by_class if 0 < counts.hits < counts.rows / 2]:
        yield f"It misses most test rows of {_names(facts, seldom)}.{advice}"
    if few := [counts for counts in by_class if counts.rows < _FEW_ROWS]:
        yield f"Figures are rough for {_names(facts, few)}, with under {_FEW_ROWS} test rows."
    if score.rows >= _ROWS_TO_TELL and (curve := score.curves.get("calibration")):
        gap = np.abs(np.subtract(curve["predicted"], curve["observed"])).mean()
        if gap > _LARGE_MISCALIBRATION:
            yield f"Its probabilities are off by {100 * gap:.0f} points, against the given labels."


def _against_baselines(facts: Facts, score: Score) -> Iterator[str]:
    guess, commonest = score.baselines["guess"], _name(facts, int(np.argmax(facts.train_counts)))
    line = f"Always guessing {commonest} gets {guess.accuracy:.1%}"
    where = "on given labels, " * _learned_corrections(score)
    if _trades_accuracy(score):
        ours, theirs = (model.measures["balanced_accuracy"] for model in (score, guess))
        yield f"{line}, with a balanced accuracy of {theirs:.1%} to the model's {ours:.1%}."
    else:
        yield f"{line}: {where}{_OF_THE_MODEL[guess.verdict]}."
    if logistic := score.baselines.get("logistic"):
        sample = f", fitted on {logistic.training_rows:,} rows," if logistic.training_rows else ""
        line = f"Logistic regression{sample} gets {logistic.accuracy:.1%}"
        if _trades_accuracy(score):
            line += " by choosing the likeliest class."
        else:
            line += f": {where}{_OF_THE_MODEL[logistic.verdict]}."
        if verdict := _auc_against(score, logistic):
            ours, theirs = score.measures["auc"], logistic.measures["auc"]
            line += f" Its AUC is {theirs:.3f} to the model's {ours:.3f}: {_OF_THE_MODEL[verdict]}."
        yield line


def _decisions(facts: Facts, score: Score) -> Iterator[str]:
    for counts in score.by_class():
        if counts.label == facts.positive and counts.hits:
            name = _name(facts, counts.label)
            yield (
                f"The model finds {counts.hits / counts.rows:.0%} of the {name} rows. When it "
                f"answers {name}, it is right {counts.hits / counts.predictions:.0%} of the time."
            )
    settings = " and ".join(
        f"`{key}` set to {escape(_as_typed(score.decision[key]))}"
        for key in ("threshold", "class_weight")
        if key in score.decision
    )
    if settings and "cut_off" in score.decision and facts.positive is not None:
        name, cut_off = _name(facts, facts.positive), score.decision["cut_off"]
        yield f"With {settings}, it answers {name} from a probability of {cut_off:.3g}."
    elif settings:
        yield f"It decides with {settings}."


def _labels(score: Score) -> Iterator[str]:
    line = "Scores are against the given labels, wrong ones included."
    if score.checked:
        hits, rows = score.checked
        low, high = exact_interval(hits, rows)
        line += (
            f" On the {rows:,} test {'row' if rows == 1 else 'rows'} checked at random, the model "
            f"gets **{hits / rows:.1%}** right (95% interval: {low:.1%} to {high:.1%})."
        )
        others = [
            f"{name} gets {baseline.checked[0] / rows:.1%}"
            for key, name in (("guess", "guessing"), ("logistic", "logistic regression"))
            if (baseline := score.baselines.get(key)) and baseline.checked
        ]
        line += f" There, {' and '.join(others)}."
    if score.review:
        latest = score.review["rounds"][-1]
        yield line
        yield (
            f"Checks found {latest['found']:,} wrong among {latest['checked']:,} training labels. "
            f"Of all the training labels as given, an estimated {latest['rate']:.1%} are wrong "
            f"(95% interval: {latest['low']:.1%} to {latest['high']:.1%})."
        )
        return
    if score.filtering and (ends := score.filtering["noise_range"]):
        line += f" An estimated {noise_range(ends)} of the training labels are random slips."
    yield (
        f"{line} Mistakes that follow a pattern would not show: to find out, check some rows "
        "with `adanb review`."
    )


def noise_range(ends: Sequence[float]) -> str:
    """Round outwards, so that a range never reads as a promise of none."""
    return f"{np.floor(1000 * ends[0]) / 10:g}% to {max(np.ceil(1000 * ends[1]), 1) / 10:g}%"


def _trades_accuracy(score: Score) -> bool:
    return "threshold" in score.decision or "class_weight" in score.decision


def _learned_corrections(score: Score) -> bool:
    return bool(score.filtering and score.filtering["corrected"])


def _auc_against(score: Score, other: Score) -> str:
    return _compare(score, "auc", other.jackknife["auc"]) if "auc" in score.measures else ""


def _compare(score: Score, measure: str, other: Sequence[float] | float) -> str:
    if jackknife_test(score.jackknife[measure], other) >= SIGNIFICANCE:
        return "no clear difference"
    return "better" if np.mean(score.jackknife[measure]) > np.mean(other) else "worse"


def _as_typed(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace('"', "")


def _name(facts: Facts, label: int) -> str:
    return f"'{escape(facts.classes[label])}'"


def _names(facts: Facts, chosen: list[ClassScore]) -> str:
    names = [_name(facts, counts.label) for counts in chosen[:_MOST_NAMED]]
    if len(chosen) > _MOST_NAMED:
        names.append(f"{len(chosen) - _MOST_NAMED} more")
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))

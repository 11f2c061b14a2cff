"""All that a model file may build, under the names that files use.

Files hold only the keys of `STORED` and of each entry's `fields`. After a class or an attribute is
renamed or moved, change the value here and leave the key. An estimator's parameters are public,
and are stored under their own names.
"""

from typing import NamedTuple


class Stored(NamedTuple):
    place: str  # of the class, within adanb
    fields: dict[str, str]  # a dataclass's fields, or an estimator's fitted attributes


def _stored(place: str, **fields: str) -> Stored:
    return Stored(f"adanb.{place}", fields)


_CLASSIFIER = {
    "classes": "classes_",
    "decision": "decision_",
    "encoder": "encoder_",
    "n_features_in": "n_features_in_",
    "feature_names_in": "feature_names_in_",
}
_HYBRID = {**_CLASSIFIER, "learner": "learner_", "noise_report": "noise_report_"}

STORED = {
    "adaboost": _stored(
        "learning.boosting.classifier.AdaBoostClassifier",
        **_CLASSIFIER,
        binner="binner_",
        estimator_errors="estimator_errors_",
        estimator_weights="estimator_weights_",
        estimators="estimators_",
        feature_importances="feature_importances_",
        offsets="offsets_",
        settings="settings_",
        summary="summary_",
        trees="trees_",
        validation="validation_",
    ),
    "ada_nb": _stored("learning.hybrid.classifiers.AdaNBClassifier", **_HYBRID),
    "bagging": _stored(
        "learning.hybrid.bagging.BaggingClassifier", **_CLASSIFIER, estimators="estimators_"
    ),
    "c45": _stored(
        "tree.c45.classifier.C45Classifier", **_CLASSIFIER, n_branches="n_branches_", tree="tree_"
    ),
    "cart": _stored(
        "tree.cart.classifier.CARTClassifier", **_CLASSIFIER, cp="cp_", path="path_", tree="tree_"
    ),
    "filtered": _stored("learning.hybrid.filtered.NoiseFilteredClassifier", **_HYBRID),
    "linear": _stored(
        "learning.linear.classifier.LinearClassifier",
        **_CLASSIFIER,
        coefficients="coefficients_",
        offsets="offsets_",
        sparse="sparse_",
        terms="terms_",
    ),
    "nb": _stored(
        "learning.naive_bayes.classifier.NaiveBayesClassifier",
        **_CLASSIFIER,
        attribute_weights="attribute_weights_",
        class_prior="class_prior_",
        gaussians="gaussians_",
        tables="tables_",
        terms="terms_",
    ),
    "nb_ada": _stored(
        "learning.hybrid.classifiers.NBAdaClassifier",
        **_HYBRID,
        judge="judge_",
        linear="linear_",
        offsets="offsets_",
        votes="votes_",
    ),
    "bins": _stored(
        "learning.core.binning.Binner",
        thresholds="bin_thresholds",
        starts="starts",
        is_category="is_category",
    ),
    "boosted_trees": _stored(  # before format 3
        "learning.boosting.trees.Trees",
        nodes="nodes",
        subsets="subsets",
        vote_starts="vote_starts",
        vote_classes="vote_classes",
        vote_sizes="vote_sizes",
        starts="starts",
        weights="weights",
        n_columns="n_columns",
        n_classes="n_classes",
    ),
    "boosting_settings": _stored(
        "learning.boosting.hyperparameters.Hyperparameters",
        n_estimators="n_estimators",
        learning_rate="learning_rate",
        max_depth="max_depth",
        max_features="max_features",
        min_samples_leaf="min_samples_leaf",
        algorithm="algorithm",
        random_cuts="random_cuts",
        row_share="row_share",
        smoothing="smoothing",
    ),
    "corrected_labels": _stored(
        "learning.noise.report.CorrectedLabels", rows="rows", labels="labels", weights="weights"
    ),
    "count_tables": _stored(
        "learning.naive_bayes.counts.Tables", binner="binner", sizes="sizes", counts="counts"
    ),
    "decision_tree": _stored(
        "tree.structure.DecisionTree",
        columns="columns",
        thresholds="thresholds",
        missing_sides="missing_sides",
        codes="codes",
        child_starts="child_starts",
        class_starts="class_starts",
        class_codes="class_codes",
        class_weights="class_weights",
    ),
    "encoder": _stored(
        "learning.core.encoding.TableEncoder",
        names="names",
        categories="categories",
        rules="rules",
        time_unit="time_unit",
        quartiles="quartiles",
        sparse="sparse",
    ),
    "gaussians": _stored(
        "learning.naive_bayes.gaussians.Gaussians", means="means", deviations="deviations"
    ),
    "given_labels": _stored(
        "learning.core.row_scores.GivenLabels",
        classes="classes",
        labels="labels",
        weights="weights",
        groups="groups",
    ),
    "least_cost": _stored(
        "learning.core.decision.LeastCost", costs="costs", factor="factor", offsets="offsets"
    ),
    "linear_terms": _stored(
        "learning.linear.terms.Terms",
        numeric_columns="numeric_columns",
        medians="medians",
        widths="widths",
        deviations="deviations",
        indicator_columns="indicator_columns",
        indicator_codes="indicator_codes",
        is_category="is_category",
    ),
    "noise_report": _stored(
        "learning.noise.report.NoiseReport",
        classes="classes",
        labels="labels",
        mask="mask",
        scores="scores",
        suggested="suggested",
        probability="probability",
        sample_weight="sample_weight",
        transition_matrix="transition_matrix",
        importances="importances",
        shortlist="shortlist",
        corrected="corrected",
        noise_range="noise_range",
        suspected="suspected",
        weighted_score="weighted_score",
    ),
    "packed_trees": _stored(
        "learning.boosting.packing.PackedTrees",
        columns="columns",
        tests="tests",
        leaf_bits="leaf_bits",
        subsets="subsets",
        n_votes="n_votes",
        vote_classes="vote_classes",
        vote_sizes="vote_sizes",
        starts="starts",
        weights="weights",
        n_columns="n_columns",
        n_classes="n_classes",
    ),
    "row_scores": _stored(
        "learning.core.row_scores.RowScores",
        given="given",
        scores="scores",
        importances="importances",
        shortlist="shortlist",
    ),
    "sparse_encoder": _stored("learning.core.sparse_encoding.SparseEncoder", is_dense="is_dense"),
    "sparse_logistic": _stored(
        "learning.linear.sparse_logistic.SparseLogistic",
        columns="columns",
        coefficients="coefficients",
        dense_coefficients="dense_coefficients",
        offsets="offsets",
    ),
    "sparse_summary": _stored(
        "learning.boosting.sparse_summary.SparseSummary",
        terms="terms",
        classes="classes",
        counts="counts",
    ),
    "term_counts": _stored("learning.core.term_counts.TermCounts", counts="counts", hosts="hosts"),
    "text_encoder": _stored(
        "learning.core.sparse_encoding.TextEncoder", columns="columns", vocabularies="vocabularies"
    ),
    "threshold": _stored(
        "learning.core.decision.Threshold", positive="positive", probability="probability"
    ),
    "validation": _stored("learning.core.row_scores.Validation", rows="rows", scores="scores"),
    "vocabulary": _stored(
        "learning.core.vocabulary.Vocabulary", words="words", pairs="pairs", idf="idf"
    ),
}

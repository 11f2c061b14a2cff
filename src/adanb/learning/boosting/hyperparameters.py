"""Everything that decides how an AdaBoost model is grown."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hyperparameters:
    """The defaults are textbook AdaBoost on stumps. Only the search sets the last three."""

    n_estimators: int = 50
    learning_rate: float = 1.0
    max_depth: int | None = 1
    max_features: int | float | str | None = None
    min_samples_leaf: int = 1
    algorithm: str = "SAMME"
    random_cuts: bool = False  # try each numeric column at one random place, as extra-trees do
    row_share: float = 1.0  # each tree sees at most about this share of rows, drawn by weight
    smoothing: float = 0.0  # rows' worth of weight that a SAMME.R leaf adds to each class

    def n_candidates(self, n_columns: int) -> int:
        """Return the number of columns to draw for a split, as scikit-learn's trees count them."""
        wanted = self.max_features
        if wanted is None:
            return n_columns
        if isinstance(wanted, str):
            count = n_columns**0.5 if wanted == "sqrt" else n_columns.bit_length() - 1
        else:
            count = wanted * n_columns if isinstance(wanted, float) else wanted
        return min(max(1, int(count)), n_columns)

"""Making one experiment's hybrids on one data set, from what the earlier stages left."""

from collections.abc import Callable
from operator import call
from typing import Any

from adanb._utils.threads import Threads
from adanb.io.model_file import load, save
from adanb.learning.hybrid.parts import Trained
from adanb.learning.metrics.baseline import fit_baseline
from adanb.learning.metrics.outcomes import Outcome
from adanb.project import paths
from adanb.project.hybrids import hybrids
from adanb.project.training import Training


class HybridTraining(Training):
    def keep_both(self) -> None:
        """Save the hybrids and their outcomes. NB+ADA's also holds that of logistic regression."""
        with Threads(-1) as threads:  # much of each job uses one core
            ada, nb, linear = threads.map(self._trained, ["adaboost", "nb", "linear"])
            jobs: list[Callable[[], Any]] = [
                lambda: self._save_and_appraise(self._fit("nb_ada", nb, ada, linear)),
                self._baseline,
                lambda: self.keep("ada_nb", self._fit("ada_nb", ada, nb, linear)),
            ]
            outcome, baseline, _ = threads.map(call, jobs)
        outcome.baseline, outcome.baseline_rows = baseline
        outcome.save(paths.outcome(self.experiment, self.dataset, "nb_ada"))

    def _trained(self, name: str) -> Trained:
        model = None if name == "linear" else load(paths.model(self.experiment, self.dataset, name))
        return Trained(model, load(paths.row_scores(self.experiment, self.dataset, name)))

    def _fit(self, name: str, judge: Trained, learner: Trained, linear: Trained) -> Any:
        report = load(paths.noise_report(self.experiment, self.dataset, name))
        hybrid = hybrids(self.settings, self.seed, self.decision)[name]
        parts = {"judge": judge, "learner": learner, "linear": linear}
        return hybrid.fit_encoded(self.data, report, parts)

    def _save_and_appraise(self, nb_ada: Any) -> Outcome:
        save(nb_ada, paths.model(self.experiment, self.dataset, "nb_ada"))
        return self.appraise(nb_ada, in_detail=not self.is_as_in_paper)

    def _baseline(self) -> tuple[Outcome | None, int]:
        """Return the outcome of logistic regression, and the number of rows that it saw."""
        if self.is_as_in_paper:
            return None, 0
        model, n_rows = fit_baseline(self.train.features, self.train.codes)
        return self.appraise_baseline(model), n_rows

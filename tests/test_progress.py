"""Bars show for commands on a terminal, and nowhere else."""

import contextvars
import io
from contextlib import redirect_stderr

import pytest
from sklearn.datasets import load_iris

from adanb import NBAdaClassifier
from adanb._utils import progress


@pytest.mark.parametrize("is_terminal", [True, False])
@pytest.mark.parametrize("is_command", [True, False])
def test_each_phase_of_a_fit_is_named(is_command, is_terminal, monkeypatch):
    X, y = load_iris(return_X_y=True)
    model = NBAdaClassifier(random_state=0)
    model.fit(X, y).predict(X)  # any notice of compilation comes here
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal

    def run():
        if is_command:
            progress.enable_progress()
        model.fit(X, y).predict(X)

    with redirect_stderr(screen):
        contextvars.Context().run(run)
    if is_command and is_terminal:
        for phase in "Judging", "Binning", "Sizing", "Estimating the noise", "Predicting":
            assert phase in screen.getvalue()
    else:
        assert screen.getvalue() == ""

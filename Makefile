# Each target first makes .venv from the pinned requirements, with Python 3.11 or newer.
PYTHON ?= python3
DEMO ?= demo
ACTIVATE := . .venv/bin/activate &&

.PHONY: demo repro test test-lowest requirements

# The whole pipeline on the data sets that come with scikit-learn, in a project of its own.
demo: .venv/requirements.txt
	test -d $(DEMO) || .venv/bin/adanb init $(DEMO)
	$(ACTIVATE) cd $(DEMO) && dvc repro
	@echo && echo "The tables are in $(DEMO)/results.md, and the figures in $(DEMO)/plots/"

# The paper's four data sets. DVC needs a git repository, which a zip download lacks.
repro: .venv/requirements.txt
	test -e .git || git init --quiet
	$(ACTIVATE) dvc repro

test: .venv/requirements-test.txt
	$(ACTIVATE) ruff check && ruff format --check && lint-imports && mypy && pytest

# The tests on the lowest version that pyproject.toml allows of each dependency. It needs uv.
test-lowest:
	uv venv --quiet --clear --seed --python $(PYTHON) .cache/lowest
	. .cache/lowest/bin/activate && uv pip install --quiet --resolution lowest-direct --editable . \
		&& uv pip install --quiet --editable ".[test]" && pytest

# Pins what pyproject.toml asks for, on every supported Python and system. It needs uv.
COMPILE := uv pip compile pyproject.toml --universal --python-version 3.11 --fork-strategy fewest \
	--quiet --no-annotate --custom-compile-command "make requirements"
requirements:
	$(COMPILE) --extra test --output-file requirements-test.txt
	$(COMPILE) --constraint requirements-test.txt --output-file requirements.txt

# A copy of a requirements file in .venv marks it as installed.
.venv/%.txt: %.txt pyproject.toml | .venv/bin/pip
	.venv/bin/python -m pip install --quiet --disable-pip-version-check --requirement $< --editable .
	cp $< $@

.venv/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
	"adanb needs Python 3.11 or newer. Name one, as in: make demo PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

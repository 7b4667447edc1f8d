PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench papers browser

run: .venv/installed
	$(BIN)/python app.py

test: .venv/installed-test browser
	$(BIN)/python -m pytest

lint: .venv/installed-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-bench browser
	PYTHONPATH=tests $(BIN)/python -m benchmarks $(ONLY)

papers: .venv/installed-bench
	PYTHONPATH=tests $(BIN)/python -m experiments

browser: .venv/installed-test
	@sh .ci/install-browser $(BIN)/python

# The marker files record what is installed, so pip runs again only when pyproject.toml changes.
.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e .
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e '.[$*]'
	@touch $@ .venv/installed

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
		echo "Veilflow needs Python 3.11 or newer; '$(PYTHON) -V' gives: $$($(PYTHON) -V 2>&1)"; \
		echo "Name a newer one, as in: make run PYTHON=python3.12"; exit 1; } >&2
	$(PYTHON) -m venv .venv

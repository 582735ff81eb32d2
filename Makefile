# Every target builds the environment that it needs, in .venv. Python 3.11 or later is enough.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
OLDEST := $(VENV)/oldest
PYTEST := -m pytest -n auto --maxprocesses 4

.PHONY: demo test test-slow test-oldest lint docs

demo: $(VENV)/.cortex
	$(BIN)/cortex demo

test: $(VENV)/.test
	$(BIN)/python $(PYTEST)

# Installs into empty environments, and runs the manual.
test-slow: $(VENV)/.test $(VENV)/.docs
	$(BIN)/python $(PYTEST) -m slow

# The tests again, on the lowest version that pyproject.toml allows of each dependency.
test-oldest: $(VENV)/.oldest
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(OLDEST)
	$(BIN)/uv pip install --quiet --python $(OLDEST) --resolution lowest-direct \
		--requirements pyproject.toml --extra test --extra cluster --editable .
	NUMBA_CACHE_DIR=$(abspath $(OLDEST))/numba $(OLDEST)/bin/python $(PYTEST)

lint: $(VENV)/.test $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual and the API reference, in docs/site/html. A broken link is an error.
docs: $(VENV)/.docs
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning --keep-going \
		--conf-dir docs/site --doctree-dir $(VENV)/doctrees . docs/site/html

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.cortex: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.test $(VENV)/.lint $(VENV)/.docs $(VENV)/.oldest: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@ $(VENV)/.cortex

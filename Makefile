# TensorFlow has builds up to this version. All else also runs on later ones.
PYTHON ?= $(shell python$$(cat .python-version) -c 'import sys; print(sys.executable)' 2>/dev/null || echo python3)
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet -c constraints.txt
NEWEST_PYTHON ?= python3.15
NEWEST ?= .venv-newest

.PHONY: run test test-newest lint docs

run: $(VENV)/.installed
	$(BIN)/python run.py -m dataset=darwin_synthetic model=rf,xgb seed=42..51

test: $(VENV)/.installed-all
	$(BIN)/python -m pytest -n auto --maxprocesses 4

# The samplers' tests, and those that another version of Python or of a library is most likely to break.
test-newest: $(NEWEST)/.installed
	$(NEWEST)/bin/python -m pytest -o addopts="-ra --import-mode=importlib" -k "not fnn" \
		tests/models/test_exactness.py tests/models/test_untested_versions.py tests/test_format.py tests/test_platforms.py \
		tests/components/test_samplers.py tests/evaluation/test_fresh_workers.py

lint: docs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: $(VENV)/.installed-all
	$(BIN)/mkdocs build --strict

# Only what `run` uses, so that it works where TensorFlow has no wheel.
$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) -e .
	touch $@

$(VENV)/.installed-all: $(VENV)/.installed
	$(INSTALL) --no-compile -e ".[fnn,cluster,optuna,dev]"
	touch $@

# The newest versions that go with imbalanced-learn, which holds scikit-learn back. Remove the folder to look for newer ones.
$(NEWEST)/.installed: pyproject.toml
	$(NEWEST_PYTHON) -m venv --clear $(NEWEST)
	$(NEWEST)/bin/python -m pip install --quiet --no-compile -e ".[smote]" pytest hypothesis psutil
	touch $@

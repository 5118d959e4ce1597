PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet -c constraints.txt

.PHONY: run test lint docs

run: $(VENV)/.installed
	$(BIN)/python run.py -m dataset=darwin_synthetic model=rf,xgb seed=42..51

test: $(VENV)/.installed-all
	$(BIN)/python -m pytest -n auto --maxprocesses 4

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
	$(INSTALL) -e ".[fnn,cluster,optuna,dev]"
	touch $@

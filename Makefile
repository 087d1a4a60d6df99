PYTHON ?= python3
BIN := .venv/bin

.PHONY: table1 test lint

table1: .venv/installed
	$(BIN)/nsvn fetch
	$(BIN)/nsvn run table1.yaml > /dev/null
	$(BIN)/nsvn report results/table1 --format markdown

test: .venv/installed-dev
	$(BIN)/pytest -q -rs -n auto --maxprocesses 4 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[dev]"
	touch $@ .venv/installed

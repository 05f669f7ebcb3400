PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint benchmarks

demo: .venv/base
	$(BIN)/gambeta learn shoot

test: .venv/test
	$(BIN)/pytest -n 2

lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/test
	$(BIN)/python benchmarks/soccer.py
	$(BIN)/python benchmarks/stock_gymnasium.py
	$(BIN)/python benchmarks/teams.py
	$(BIN)/python benchmarks/team_speed.py
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/environments.py
	$(BIN)/python benchmarks/exports.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/test .venv/lint: .venv/%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@

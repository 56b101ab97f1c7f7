PYTHON ?= python3
CORES ?= all
BIN = .venv/bin
INSTALL = $(BIN)/pip install --quiet --disable-pip-version-check --constraint envs/constraints.txt

.PHONY: demo test lint validate deployment benchmark

demo: .venv/.installed
	$(BIN)/trigamma run config/config.yaml --cores $(CORES)

test: .venv/.installed-dev
	$(BIN)/pytest -q -n auto --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

validate: .venv/.installed-dev
	$(BIN)/pytest -q -n auto --dist loadfile validation --reference=$(or $(REFERENCE),$(error give REFERENCE=DIR))

deployment: .venv/.installed-dev
	$(BIN)/pytest -q -rs deployment

benchmark: .venv/.installed-benchmark
	$(BIN)/python -m benchmarks $(ONLY:%=--only %) --reference $(or $(REFERENCE),$(error give REFERENCE=DIR))

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml envs/constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.installed-dev: pyproject.toml envs/constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/.installed

# torchattacks pins an old `requests`, which it does not need here.
.venv/.installed-benchmark: .venv/.installed-dev
	$(INSTALL) --editable '.[benchmark]'
	$(INSTALL) --no-deps torchattacks
	touch $@

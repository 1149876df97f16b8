PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet -c constraints.txt

.PHONY: demo install test lint bench check-install

demo: $(VENV)/.base
	$(BIN)/lsvm demo

install: $(VENV)/.everything

test: install
	bash scripts/install_browser.sh
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-install: install
	$(BIN)/python scripts/check_install.py $(or $(FROM),wheel)

bench: install
	$(BIN)/pytest tests/benchmarks -o addopts=-ra -s $(BENCH)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: setup.cfg constraints.txt | $(BIN)/python
	$(PIP) -e .
	touch $@

$(VENV)/.everything: setup.cfg constraints.txt scripts/install_language_data.sh | $(BIN)/python
	$(PIP) -e ".[all,dev]"
	bash scripts/install_language_data.sh $(VENV)
	$(BIN)/lsvm fetch vectors
	$(BIN)/lsvm fetch cross-encoder
	touch $(VENV)/.base $@

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet -c constraints.txt
SOURCES := $(shell find alignment latent_svm lsvm neural -name "*.py")

.PHONY: demo install test lint docs bench gpu-check check-install check-lowest always

demo: $(VENV)/.base
	$(BIN)/lsvm demo

install: $(VENV)/.compiled

test: install
	bash scripts/install_browser.sh $(VENV)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: $(VENV)/.everything
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# From nothing each time, since Sphinx would not run an example again after a change to the library.
docs: install
	rm -rf build/docs docs/gallery docs/reference/api
	LSVM_CACHE=$(CURDIR)/build/docs/cache $(BIN)/sphinx-build -M html docs build/docs --fail-on-warning --quiet
	@echo "The site is in build/docs/html/index.html"

check-install:
	$(PYTHON) scripts/check_install.py $(or $(FROM),wheel)

bench: install
	$(BIN)/pytest tests/benchmarks -o addopts=-ra -s $(BENCH)

# On a bare GPU host, bring build/gpu-check.npz and name a PYTHON that has torch and numpy.
gpu-check: build/gpu-check.npz
	PYTHONPATH=. $(if $(wildcard $(VENV)/.everything),$(BIN)/python,$(PYTHON)) -u scripts/gpu_check.py $< $(CHECK)

build/gpu-check.npz:
	$(MAKE) install
	$(BIN)/python scripts/pack_gpu_check.py $@

check-lowest:
	@bash scripts/prepare_venv.sh $(PYTHON) build/lowest
	bash scripts/check_lowest.sh build/lowest

$(VENV)/.made: always
	@bash scripts/prepare_venv.sh $(PYTHON) $(VENV)

$(VENV)/.base: setup.cfg constraints.txt $(VENV)/.made
	$(PIP) -e .
	touch $@

$(VENV)/.everything: setup.cfg constraints.txt scripts/install_language_data.sh $(VENV)/.made
	$(PIP) -e ".[all,dev]"
	bash scripts/install_language_data.sh $(VENV)
	$(BIN)/lsvm fetch vectors
	$(BIN)/lsvm fetch cross-encoder
	touch $(VENV)/.base $@

$(VENV)/.compiled: $(VENV)/.everything $(SOURCES)
	$(BIN)/lsvm compile
	touch $@

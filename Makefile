PYTHON ?= $(shell command -v python3.11 || echo python3)
INSTALLED := .venv/installed
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: install repro bench test quick lint ui

repro: .noughts/checked .git
	.venv/bin/dvc repro --keep-going

bench: .noughts/checked .git
	.venv/bin/dvc repro benchmarks/dvc.yaml

test: $(INSTALLED)
	.venv/bin/pytest -n 2 --dist loadfile --no-loadscope-reorder

quick: $(INSTALLED)
	.venv/bin/pytest -n 2 -m "not slow"

lint: $(INSTALLED)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

ui: $(INSTALLED)
	.venv/bin/noughts ui

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --constraint constraints.txt --editable ".[dev]"
	touch $@

# DVC parses params.yaml before any stage runs, and its messages don't name the mistake.
.noughts/checked: params.yaml $(INSTALLED)
	.venv/bin/python -m pipeline check
	@mkdir -p .noughts && touch $@

# A zip download is no git repository, and DVC needs one.
.git:
	git init --quiet

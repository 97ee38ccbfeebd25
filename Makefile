PYTHON ?= python3
VENV ?= .venv

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder
BIOME := npx --yes @biomejs/biome@2.6.12
TOO_OLD := refclass needs Python 3.11 or later. Name one, as in: make demo PYTHON=python3.11

.PHONY: demo quick test lint openapi pin

demo: $(VENV)/runtime.installed
	@$(BIN)/refclass demo $(if $(PORT),--port $(PORT))

quick: $(VENV)/dev.installed
	$(PYTEST) tests/app/api tests/core -m "not slow"

# `make test SHUFFLE=7` runs them in another order, which that seed repeats.
test: $(VENV)/dev.installed
	$(PYTEST) $(if $(SHUFFLE),--shuffle $(SHUFFLE))

# Needs Node, for the page's JavaScript.
lint: $(VENV)/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIOME) lint --error-on-warnings

# It refuses a change that would break a client of the committed document.
openapi: $(VENV)/dev.installed
	$(BIN)/python -m tests.compatibility.document

# Needs uv. It keeps the present pins where it can: delete constraints.txt first to move them all.
pin:
	uv pip compile --quiet --universal --all-extras --no-annotate --python-version 3.11 \
		--custom-compile-command "make pin" --output-file constraints.txt pyproject.toml

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "$(TOO_OLD)")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/runtime.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

$(VENV)/dev.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[cluster,dev]"
	@touch $@

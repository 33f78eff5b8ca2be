PYTHON ?= python3
BIN := .venv/bin
UV := .tools/uv/bin/uv

# The tests start hundreds of processes, and each would compile every module anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup run demo test test-slow bench lint format

setup: .venv/.synced

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Sandwatch needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet uv

.venv/.synced: pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --python .tools/uv/bin/python
	@touch $@

run: setup
	$(BIN)/sandwatch up $(ARGS)

demo: export SANDWATCH_DATA_DIR = .demo
demo: setup
	$(BIN)/sandwatch up --demo $(ARGS)

# Many tests wait on a thread, a process or a browser, so two cores keep three workers busy.
PYTEST := $(BIN)/pytest --numprocesses 3

test: setup
	$(PYTEST) --dist worksteal -m 'not slow' $(ARGS)

test-slow: setup
	$(PYTEST) --dist loadgroup -m slow $(ARGS)

bench: setup
	$(BIN)/python -m bench $(ARGS)

# mypy and makemigrations load the settings, which must not touch a real install.
lint: export SANDWATCH_DATA_DIR = .tools/lint-data
lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run

format: setup
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

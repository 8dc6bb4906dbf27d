PYTHON ?= python3
BIN := .venv/bin
FLOORS := build/floors/bin

.PHONY: demo test test-slow test-floors lint benchmarks

demo: .venv/installed-package
	$(BIN)/lanepush demo

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist worksteal

test-slow: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m slow

# The lowest version of each dependency goes in first, and installing the package must keep them.
test-floors:
	$(PYTHON) -m venv --clear build/floors
	sed -n '/^dependencies/,/^]/s/ *"\(.*\)>=\(.*\)",/\1==\2/p' pyproject.toml > build/floors.txt
	$(FLOORS)/pip install --requirement build/floors.txt
	$(FLOORS)/pip freeze > build/floors-before.txt
	$(FLOORS)/pip install .
	$(FLOORS)/pip freeze --exclude moba-lanepush | diff build/floors-before.txt -
	cd build/floors && bin/lanepush demo
	$(FLOORS)/pip install --constraint build/floors.txt '.[dev]'
	$(FLOORS)/pytest --numprocesses 2 --dist worksteal

# The checkers cannot follow the mapping of wrappers/ and agents/, so they get the installed layout.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed
	cp -R moba_lanepush build/typed && cp -R wrappers agents build/typed/moba_lanepush
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml \
		--cache-dir ../../.mypy_cache --strict -p moba_lanepush
	cd build/typed && ../../$(BIN)/lint-imports ../../pyproject.toml --no-cache --no-logo

benchmarks: .venv/installed-benchmarks
	$(BIN)/python benchmarks/speed.py

$(BIN)/pip:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "this needs Python 3.11 or newer: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed-package: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable '.[$*]'
	touch $@ .venv/installed-package

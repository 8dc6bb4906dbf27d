PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test test-slow lint benchmarks

demo: .venv/installed-package
	$(BIN)/lanepush demo

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist worksteal

test-slow: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m slow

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
	$(PYTHON) -m venv .venv

.venv/installed-package: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable '.[$*]'
	touch $@ .venv/installed-package

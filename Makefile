PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test quick bench lint sql lock wheel

demo: .venv/runnable
	$(BIN)/psr demo

test: .venv/installed
	$(BIN)/python -m tests.prepare
	$(BIN)/python -m compileall -q -j 0 psr migrations tests/support
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal

# The tests that are not marked slow.
quick: .venv/installed
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto -m "not slow"

# The tables of docs/performance.md. Some rows alone: make bench ROWS="analyse load"
bench: .venv/installed
	@$(BIN)/python -m benchmarks.everything $(ROWS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	printf '%s\n' linux win32 | xargs -P 2 -I {} $(BIN)/mypy --platform {} --cache-dir .mypy_cache/{}
	$(BIN)/lint-imports

# Rewrite the generated files in sql/, docs/dictionary.md and docs/api.md.
sql: .venv/installed
	$(BIN)/python -m psr.store.view_generator
	$(BIN)/python -m tests.support.data_dictionary
	$(BIN)/python -m tests.support.api_reference

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.15 --extra test --no-header \
		--no-annotate pyproject.toml --output-file requirements.lock

wheel: $(BIN)/uv
	$(BIN)/uv build --wheel

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("PSR needs Python 3.15 or later. Name one: make PYTHON=python3.15")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

# PSR alone, without what only the tests need.
.venv/runnable: $(BIN)/uv pyproject.toml requirements.lock
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -c requirements.lock -e .
	touch $@

.venv/installed: $(BIN)/uv pyproject.toml requirements.lock
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -r requirements.lock -e .
	touch $@

PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: run test lint bench openapi pins

run: $(VENV)/.has-run ## Serve on http://127.0.0.1:8000; ARGS="--port 9000" passes options
	$(BIN)/covey serve $(ARGS)

test: $(VENV)/.has-test ## Run the tests; ARGS="-k spectral" passes options
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: $(VENV)/.has-lint ## Check style, types and layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.has-bench ## Measure speed beside the peers; ARGS="t-SNE PCA" picks works
	$(BIN)/python -m benchmarks $(ARGS)

openapi: $(VENV)/.has-run ## Regenerate the OpenAPI document
	$(BIN)/covey openapi > openapi/openapi.json

pins: ## Pin the dependencies again (needs uv); ARGS=--upgrade takes newer versions
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-run: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/.has-%: $(VENV)/.has-run
	$(INSTALL) ".[$*]"
	touch $@

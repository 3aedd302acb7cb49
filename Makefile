PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# Many tests wait on a process or a deadline, so even two cores can serve three at a time.
WORKERS ?= 3
PYTEST := $(BIN)/pytest --numprocesses $(WORKERS)
BY_FILE := --dist loadfile --no-loadscope-reorder -p no:schemathesis
JOBS ?= 500
SEED ?= 0

.PHONY: install run test test-core test-slow coverage test-hosts test-downstream fuzz chaos lint lint-page bench bench-sweep bench-sources quality load openapi pins

install: $(VENV)/.compiled ## Install the command as .venv/bin/covey

run: $(VENV)/.has-run $(if $(COVEY_TEXT_MODEL),$(VENV)/.has-text) $(if $(COVEY_DASK_SCHEDULER),$(VENV)/.has-dask) $(if $(OTEL_EXPORTER_OTLP_ENDPOINT)$(OTEL_EXPORTER_OTLP_TRACES_ENDPOINT),$(VENV)/.has-otel) ## Serve on http://127.0.0.1:8000; ARGS="--port 9000" passes options
	$(BIN)/covey serve $(ARGS)

test: $(VENV)/.has-test $(VENV)/.compiled ## Run the tests; ARGS="-k spectral" passes options
	$(PYTEST) $(BY_FILE) -m "not slow" $(ARGS)

test-slow: $(VENV)/.has-test $(VENV)/.compiled ## Run the tests that take many fits, or start browsers, Dask or services
	$(PYTEST) $(BY_FILE) -m slow $(ARGS)

test-core: $(VENV)/.has-test $(VENV)/.compiled ## Test the arithmetic with no server; ARGS="-k spectral" passes options
	$(BIN)/pytest -p no:schemathesis tests/core $(ARGS)

coverage: $(VENV)/.has-test $(VENV)/.compiled ## Run the tests, and list the lines that no process reached
	$(BIN)/coverage erase
	PYTHONPATH="$(CURDIR)" $(BIN)/coverage run -m pytest --numprocesses $(WORKERS) $(BY_FILE) $(ARGS)
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report

test-hosts: $(VENV)/.has-test $(VENV)/.compiled ## Run the job, dataset and model tests on PostgreSQL, PgBouncer and S3
	$(PYTEST) $(BY_FILE) --hosts tests/hosts tests/server/jobs tests/service/models tests/service/streaming/test_sources.py tests/storage/test_shared_place.py \
		$(addprefix tests/server/api/test_,datasets.py exports.py jobs.py aliases.py teams.py) $(ARGS)

test-downstream: $(VENV)/.has-test ## Install the wheels elsewhere, and compile TypeScript types (needs npm)
	$(BIN)/pytest -p no:schemathesis tests/downstream $(ARGS)

fuzz: $(VENV)/.has-test ## Hold the answers to generated requests against the OpenAPI document
	$(PYTEST) tests/endurance/test_schemathesis.py $(ARGS)

chaos: $(VENV)/.has-test ## Submit jobs while things break; JOBS=60 SEED=1 change the run
	$(BIN)/pytest --capture=no $(addprefix tests/endurance/test_,chaos.py silent_host.py slow_storage.py) \
		--chaos-jobs $(JOBS) --chaos-seed $(SEED) $(ARGS)

lint: $(VENV)/.has-lint ## Check style, types and layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-page: node_modules/.installed ## Check the explorer's JavaScript and its types (needs npm)
	node_modules/.bin/biome check --error-on-warnings
	node_modules/.bin/tsc

node_modules/.installed: package.json
	npm install --silent --no-package-lock
	touch $@

bench: $(VENV)/.has-bench ## Measure speed beside the peers; ARGS="t-SNE PCA" picks works
	$(BIN)/python -m benchmarks $(ARGS)

bench-sweep: $(VENV)/.has-run ## Time each method's default request beside scikit-learn's
	$(BIN)/python -m benchmarks.sweep

quality: $(VENV)/.has-test $(VENV)/.has-bench ## Score the answers on the sets in DATA; ARGS="suite tables" picks parts
	$(BIN)/python -m benchmarks.quality "$(DATA)" $(ARGS)

bench-sources: $(VENV)/.has-test $(VENV)/.has-bench ## Measure streaming and Dask on Parquet that it writes to DATA
	$(BIN)/python -m benchmarks.sources "$(DATA)" $(ARGS)

load: $(VENV)/.has-test ## Measure the service under load; ARGS="flood soak" picks loads
	$(BIN)/python -m benchmarks.load $(ARGS)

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

# So that no test's deadline has to allow for compiling.
$(VENV)/.compiled: $(VENV)/.has-run
	$(BIN)/covey compile
	touch $@

$(VENV)/.has-%: $(VENV)/.has-run
	$(INSTALL) ".[$*]"
	touch $@

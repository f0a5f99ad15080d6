PYTHON ?= python3
BIN := .venv/bin
PHOTOS ?= ../shared/data/fountain/images

.PHONY: demo test lint setup bench bench-gpu lock screenshots app check-installs

demo: setup
	$(BIN)/scenewright demo

test: lint
	OMP_NUM_THREADS=1 xvfb-run --auto-servernum --server-args="-screen 0 1600x1000x24" \
		$(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=build/linked $(BIN)/lint-imports

setup: .venv/installed
	@packaging/system-libraries.sh
	@$(BIN)/python -m compileall -q app core widgets
	@mkdir -p build/linked/scenewright
	@for folder in app core resources widgets; do ln -sfn ../../../$$folder build/linked/scenewright/$$folder; done

.venv/installed: pyproject.toml packaging/requirements.lock
	@packaging/system-libraries.sh
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement packaging/requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	@touch $@

bench: setup
	xvfb-run --auto-servernum --server-args="-screen 0 1920x1200x24" $(BIN)/python -m tests.benchmarks $(ARGS)

bench-gpu: setup
	$(BIN)/pytest tests/test_backends.py --require-gpu
	$(BIN)/python -m tests.benchmarks training

screenshots: setup
	xvfb-run --auto-servernum --server-args="-screen 0 1600x1000x24" $(BIN)/python -m tests.screenshots docs/pictures $(ARGS)

app:
	PYTHON=$(PYTHON) packaging/build-app.sh

# KINDS may name some of: wheel sdist git app.
check-installs:
	PYTHON=$(PYTHON) packaging/check-installs.sh "$(PHOTOS)" $(KINDS)

# After changing the dependencies in pyproject.toml. The CPU build of torch is pinned without its suffix.
lock:
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > packaging/requirements.lock

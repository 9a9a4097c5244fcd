# Needs only make and Python. uv is installed into .tools, and the project into .venv.
PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin

.PHONY: demo test lint oracles bench setup

demo: setup  ## Furnish the example plans, and draw them in out/demo/overview.png.
	$(BIN)/jaxgen physcene sample examples/plans/*.json -n 3 --out out/demo --force

test: setup
	$(BIN)/pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

oracles: setup  ## Add PyTorch, diffusers and transformers, which some tests compare with.
	.tools/bin/pip --python $(BIN)/python install --quiet torch==2.13.0 "diffusers>=0.35" transformers

bench: setup
	$(BIN)/python -m benchmarks.physcene_sampling
	$(BIN)/python -m benchmarks.physcene_export
	$(BIN)/python -m benchmarks.rog_sampling
	$(BIN)/python -m benchmarks.canor_speed

setup: .venv/.synced

.venv/.synced: pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --inexact --compile-bytecode --extra editor --extra sim
	touch $@

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv

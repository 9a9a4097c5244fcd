# Needs only make and Python. uv is installed into .tools, and the project into .venv.
PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin
NEWEST ?= 3.12
SYNC := $(UV) sync --frozen --inexact --compile-bytecode --extra editor --extra sim
PYTEST := $(BIN)/pytest -n auto --maxprocesses 8 --dist loadfile
# XLA aborts at a flag that it doesn't know, and JAX 0.12's no longer has the last of these.
OLD_JAX = $(wildcard $(BIN)/../lib/*/site-packages/jaxlib-0.10.*)
QUICK_XLA = --xla_backend_optimization_level=0 --xla_llvm_disable_expensive_passes=true \
	$(if $(OLD_JAX),--xla_cpu_use_fusion_emitters=false)

.PHONY: demo take test test-slow lint oracles gpu-compiler test-newest bench setup

demo: setup  ## Furnish the example plans, and draw them in out/demo/overview.png.
	$(BIN)/jaxgen physcene sample examples/plans/*.json -n 3 --out out/demo --force

take: setup  ## A person runs an errand in a generated home, in out/take. It downloads a text encoder.
	$(BIN)/jaxgen act examples/scenes/flat.json --out out/take --force \
		"Walk to the bedroom and open the wardrobe. Take the book to the living room, and sit on the sofa."

test: setup  ## The quick tests. XLA optimises little, since they mostly wait for it to compile.
	XLA_FLAGS="$(QUICK_XLA)" $(PYTEST) -m "not slow"

test-slow: setup  ## The rest. The shipped models are scored as users' programs compile them.
	XLA_FLAGS="$(QUICK_XLA)" $(PYTEST) -m "slow and not optimised"
	$(PYTEST) -m "slow and optimised"

test-newest: | $(UV)  ## The quick tests on the Python of launch/, which gets the newest JAX.
	UV_PROJECT_ENVIRONMENT=.tools/newest $(SYNC) --python $(NEWEST)
	$(MAKE) -o setup test BIN=.tools/newest/bin

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

oracles: setup  ## Add what only tests and benchmarks use: PyTorch, diffusers, and so on.
	.tools/bin/pip --python $(BIN)/python install --quiet torch==2.13.0 "diffusers>=0.35" transformers matplotlib

gpu-compiler: setup  ## Add XLA's GPU compiler for its tests, in a folder that no other test sees.
	jax=$$($(BIN)/python -c "import jaxlib; print(jaxlib.__version__)") && \
	$(UV) export --quiet --frozen --extra cuda --no-hashes --no-emit-project | \
	grep -E '^(jax-cuda13-p|nvidia-cuda-nvcc|nvidia-nvvm)' | \
	$(UV) pip install --quiet --python $(BIN)/python --target .tools/gpu-$$jax --no-deps -r -

bench: oracles gpu-compiler  ## Time jaxgen beside PyTorch, into out/bench. SUITES names some of them.
	$(BIN)/python -m benchmarks $(SUITES)

setup: .venv/.synced

.venv/.synced: pyproject.toml uv.lock | $(UV)
	$(SYNC)
	touch $@

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv

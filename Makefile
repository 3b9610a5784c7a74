# Each target sets up .venv if it is missing or out of date.
#   make run                           the quick scale, on all cores
#   make run ARGS="holmes --scale laptop"

# uv supplies the interpreter that .python-version names. PYTHON only installs uv if it is missing.
PYTHON ?= python3
LOCAL_UV := .uv/bin/uv
UV ?= $(or $(shell command -v uv),$(LOCAL_UV))
UV_PREREQUISITE := $(filter $(LOCAL_UV),$(UV))
PYTHON_VERSION := $(shell cat .python-version)
BIN := .venv/bin
BASELINE := .venv/baseline
INSTALL := $(UV) pip install --quiet --python $(BIN)/python --constraints envs/constraints.txt

# uv installs no bytecode. If Python may not write it either, each job recompiles PyTorch.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup run test test-slurm lint docs bench gpu pins

setup: .venv/installed

run: .venv/installed
	@$(BIN)/openended reproduce $(ARGS)

test: .venv/installed-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup $(ARGS)

# Installs SLURM and starts a one-node cluster, so it needs root on Debian or Ubuntu.
test-slurm: .venv/installed-test
	tests/workflow/one_node_slurm.sh $(BIN)/pytest tests/workflow/on_slurm.py $(ARGS)

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

# Any warning fails the build, and a broken link is one.
docs: .venv/installed-docs
	$(BIN)/sphinx-build --fresh-env --fail-on-warning --quiet docs build/site

bench: .venv/installed-bench $(BASELINE)/python
	OPENENDED_BASELINE_PYTHON="$(CURDIR)/$(BASELINE)/python" $(BIN)/python -m benchmarks $(ARGS)

# Release 0.1.0 on the same libraries, for the benchmarks that compare with it.
$(BASELINE)/python: | .venv/installed
	mkdir -p $(BASELINE)
	git archive fc89fef | tar -x -C $(BASELINE)
	printf '#!/bin/sh\nPYTHONPATH="%s" exec "%s" "$$@"\n' \
		"$(CURDIR)/$(BASELINE)/src" "$(CURDIR)/$(BIN)/python" > $@
	chmod +x $@

# Every test and benchmark that needs a CUDA device. The tests alone would be skipped without one.
gpu: .venv/installed
	@$(BIN)/python -c "import sys, torch; sys.exit(0 if torch.cuda.is_available() else \
		f'make gpu needs a CUDA device, but PyTorch {torch.__version__} finds none')"
	@$(MAKE) --no-print-directory .venv/installed-test
	$(BIN)/pytest -m gpu
	$(BIN)/python -m benchmarks.training cuda
	$(BIN)/python -m benchmarks.precision cuda
	$(BIN)/python -m benchmarks.walker cuda
	$(BIN)/python -m benchmarks.holmes cuda

# Pins the latest release of every package. CUDA's packages follow PyTorch's build, and stay unpinned.
pins: | $(UV_PREREQUISITE)
	pins=$$($(UV) pip compile pyproject.toml --all-extras --upgrade --no-annotate --no-header \
		--quiet --python-version $(PYTHON_VERSION)) && \
	{ echo '# The versions that the project is tested with. `make pins` writes this file.'; \
		echo "$$pins" | grep -Ev '^(cuda-|nvidia-|triton=)'; } > envs/constraints.txt

# Outside the checkout, where pyenv would look for the version in .python-version.
$(LOCAL_UV):
	cd / && $(PYTHON) -m venv "$(CURDIR)/.uv"
	.uv/bin/python -m pip install --quiet uv

# An environment with another version of Python is replaced.
.venv/installed: pyproject.toml envs/constraints.txt .python-version | $(UV_PREREQUISITE)
	test -x $(BIN)/python$(PYTHON_VERSION) || $(UV) venv --clear --seed --python $(PYTHON_VERSION) .venv
	$(INSTALL) --editable ".[app]"
	touch $@

.venv/installed-%: .venv/installed
	$(INSTALL) --editable ".[$*]"
	touch $@

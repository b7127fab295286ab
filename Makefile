PYTHON ?= python3
BIN := .venv/bin
# torch's build. 12 is for drivers below 580, and for the V100.
CUDA ?= $(or $(file < .venv/cuda),13)
CUDA := $(CUDA)

WANTED := $(shell cat .python-version)
FOUND := $(shell $(PYTHON) -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null)
ifneq ($(firstword $(shell printf '%s\n' $(WANTED) $(or $(FOUND),0) | sort -V)),$(WANTED))
$(error layerwise needs Python $(WANTED), and $(PYTHON) is $(or $(FOUND),missing). Get it with `conda create -n layerwise -c conda-forge python=$(WANTED)`, or name one: make PYTHON=python$(WANTED))
endif

# Named by content, so that another pin or Python rebuilds an environment and a checkout does not.
stamp = $(firstword $(shell { $(PYTHON) -VV; echo $(CUDA); cat envs/versions.txt $(1); } | sha256sum))
INSTALLED := .venv/installed-$(call stamp,pyproject.toml)
TEXTATTACK := .tools/textattack/installed-$(call stamp,envs/textattack.yaml)
# An active .venv is about to be emptied, so the Python that it was made from builds the next.
NEW_ENVIRONMENT = "$$($(PYTHON) -c 'import sys; print(sys._base_executable)')" -m venv --clear

.PHONY: install demo test test-gpu bench images reference released textattack

demo: $(INSTALLED)
	$(BIN)/snakemake --cores all --quiet rules --config study=demo
	@echo "The report is in results/demo/report.html"

install: $(INSTALLED)

# Three workers on two cores, as the Slurm test mostly waits.
test: $(INSTALLED) $(TEXTATTACK)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 3 --dist loadfile

# The GPU tests on a real card in place of the stand-in, and then the timings that have targets.
test-gpu: $(INSTALLED)
	@$(BIN)/python -W ignore -c 'import sys, torch; torch.cuda.is_available() or sys.exit("make test-gpu needs a CUDA card, and torch finds none that it can use. `layerwise doctor` says why.")'
	$(MAKE) textattack
	LAYERWISE_TEST_DEVICE=cuda TORCH_DISABLE_NATIVE_JIT=1 $(BIN)/pytest tests/jobs/test_gpu_path.py
	$(BIN)/python -m benchmarks.targets $(BENCH)

# Under the allocator settings that jobs run with, for us and for the peers.
bench: $(INSTALLED) $(TEXTATTACK)
	MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=1073741824 $(BIN)/python -m benchmarks $(BENCH)

images: $(INSTALLED)
	CUDA=$(CUDA) PYTHON=$(BIN)/python containers/build.sh

# Rewrites the JSON schema and the settings reference from the typed settings.
reference: $(INSTALLED)
	$(BIN)/python -m layerwise.experiments.reference

# Declares that the edited code gives the numbers of its versions, so that stored runs count for it.
released: $(INSTALLED)
	$(BIN)/python -m layerwise.jobs.code

$(INSTALLED):
	$(NEW_ENVIRONMENT) .venv
	PYTHONPATH=src $(BIN)/python -m layerwise.jobs.environments envs all $(CUDA) > .venv/pins.txt
	$(BIN)/python -m pip install --quiet --constraint .venv/pins.txt --editable '.[dev]'
	echo $(CUDA) > .venv/cuda
	touch $@

# The second engine's environment, for runs without conda. It does not need .venv, so that
# `make --jobs 2` installs both at once.
textattack: $(TEXTATTACK)

$(TEXTATTACK):
	$(NEW_ENVIRONMENT) $(@D)
	$(@D)/bin/python -m pip install --quiet --constraint envs/versions.txt pyyaml
	PYTHONPATH=src $(@D)/bin/python -m layerwise.jobs.environments envs textattack $(CUDA) > $(@D)/pinned.yaml
	sed -n 's/^  - //p' $(@D)/pinned.yaml > $(@D)/pins.txt
	$(@D)/bin/python -m pip install --quiet --requirement $(@D)/pins.txt
	touch $@

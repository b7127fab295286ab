PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
TEXTATTACK := .tools/textattack/installed

.PHONY: demo test bench images reference textattack

demo: $(INSTALLED)
	$(BIN)/snakemake --cores all --quiet rules --config study=demo
	@echo "The report is in results/demo/report.html"

test: $(INSTALLED) $(TEXTATTACK)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# Under the allocator settings that jobs run with, for us and for the peers.
bench: $(INSTALLED) $(TEXTATTACK)
	MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=1073741824 $(BIN)/python -m benchmarks $(BENCH)

images: $(INSTALLED)
	PYTHON=$(BIN)/python containers/build.sh

# Rewrites the JSON schema and the settings reference from the typed settings.
reference: $(INSTALLED)
	$(BIN)/python -m layerwise.settings.reference

$(INSTALLED): pyproject.toml envs/versions.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint envs/versions.txt --editable '.[dev]'
	touch $@

# The second engine's environment, for runs without conda. It does not need .venv, so that
# `make --jobs 2` installs both at once.
textattack: $(TEXTATTACK)

$(TEXTATTACK): envs/textattack.yaml envs/versions.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --constraint envs/versions.txt pyyaml
	PYTHONPATH=src $(@D)/bin/python -m layerwise.plan.environments envs textattack > $(@D)/pinned.yaml
	sed -n 's/^  - //p' $(@D)/pinned.yaml > $(@D)/pins.txt
	$(@D)/bin/python -m pip install --quiet --requirement $(@D)/pins.txt
	touch $@

# Every target builds what it needs first. All paths are relative, so the checkout's own may contain spaces.

PYTHON ?= python3
ifeq ($(lastword $(subst /, ,$(CONDA_PREFIX))),minimax-series)
  # The conda environment of environment.yml is active, so it takes the place of .venv.
  ENVIRONMENT := $$CONDA_PREFIX
  STAMPS := .venv/conda-$(firstword $(shell ls -di "$$CONDA_PREFIX/conda-meta/history"))
else
  ENVIRONMENT := .venv
  STAMPS := .venv/installed
endif
RUN := "$(ENVIRONMENT)/bin/python"

# The shell reads these from its environment, so brackets, quotes and spaces in them stay text.
export SET CONFIG OUT ONLY
OPTIONS := $${SET:+--set "$$SET"} $${CONFIG:+--config "$$CONFIG"} $${OUT:+--out "$$OUT"}
# The environment's own kernel must win over a user-level one of the same name.
JUPYTER := JUPYTER_PATH="$$(cd "$(ENVIRONMENT)" && pwd)/share/jupyter"

# No progress bars in saved output, and no BLAS threads competing for the cores.
QUIET_KERNELS := $(JUPYTER) TQDM_DISABLE=1 OPENBLAS_NUM_THREADS=1
NOTEBOOKS := $(wildcard notebooks/*/*.ipynb notebooks/*.ipynb)

.PHONY: help replicate extensions lab test test-install bench notebooks lock

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-13s %s\n", $$1, $$2}' Makefile

replicate: $(STAMPS)/core ## Run the study and notebooks 01-05 [SET="name=value ..."] [CONFIG=file] [OUT=folder]
	@$(RUN) -m replication replicate $(OPTIONS)

extensions: $(STAMPS)/contest ## Run the notebooks that go beyond the paper, with the same options [ONLY=07]
	@$(RUN) -m replication extensions $(OPTIONS) $${ONLY:+--only "$$ONLY"}

lab: $(STAMPS)/lab $(STAMPS)/contest ## Open the notebooks in JupyterLab
	@$(JUPYTER) $(RUN) -m jupyterlab notebooks

test: $(STAMPS)/test ## Run ruff, mypy, pytest, and nbval on the committed notebooks
	$(RUN) -m ruff check .
	$(RUN) -m ruff format --check .
	$(RUN) -m mypy
	$(QUIET_KERNELS) $(RUN) -m pytest -q -n 2 --dist loadscope --nbval --nbval-current-env $(NOTEBOOKS) tests replication

test-install: $(STAMPS)/test ## Install from a wheel and from git, and replicate outside the checkout
	$(RUN) -m pytest -q -m install tests/test_installed.py

bench: $(STAMPS)/bench ## Time everything beside its peers [ONLY="study density ..."]
	@$(RUN) -m benchmarks $$ONLY

notebooks: $(STAMPS)/test ## Execute the .py notebooks and rewrite their .ipynb twins [ONLY=03]
	@$(QUIET_KERNELS) $(RUN) notebooks/rebuild.py $$ONLY

lock: ## Update the pinned versions; needs uv
	uv pip compile -q --universal --python-version 3.11 --all-extras --no-annotate --no-header pyproject.toml -o requirements.lock

# A stamp is written last, so an interrupted set-up starts again. Two at once take turns.
$(STAMPS)/%: pyproject.toml requirements.lock
	@$(PYTHON) setup_environment.py "$(ENVIRONMENT)" $@

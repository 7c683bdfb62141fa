PYTHON ?= python3
BIN := .venv/bin
export KAFKA_PORT ?= 9092
export KAFKA_DIR ?= $(CURDIR)/.kafka/$(KAFKA_PORT)

.PHONY: install lock demo test test-torch lint schemas kafka-up kafka-down eval train train-masking bench chaos

install: .venv/.installed

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "wespoke needs Python 3.11 or later: set PYTHON.")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv==0.14.0

.venv/.installed: pyproject.toml requirements.lock | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.lock
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --no-build-isolation --editable .
	$(BIN)/python -m compileall -q pipeline connectors schemas
	@touch $@

lock: | $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-annotate --group dev \
		--custom-compile-command 'make lock' pyproject.toml --output-file requirements.lock

demo: install
	@$(BIN)/wespoke demo

test: install
	$(BIN)/pytest

# PyTorch is large, so its backend and training live apart. conda-forge has a build without the CUDA libraries.
.venv-torch/.installed: pyproject.toml | $(BIN)/uv
	rm -rf .venv-torch
	if command -v micromamba >/dev/null; then \
		micromamba create --yes --quiet --prefix $(CURDIR)/.venv-torch --override-channels -c conda-forge \
			python=3.11 pytorch-cpu; \
	else $(PYTHON) -m venv .venv-torch; fi
	$(BIN)/uv pip install --quiet --python .venv-torch/bin/python --editable '.[sentence-transformers]' \
		onnx pytest pytest-timeout
	@touch $@

test-torch: .venv-torch/.installed
	.venv-torch/bin/python -m pytest --confcutdir tests/pytorch tests/pytorch/test_*.py

KILLS ?= 50
chaos: install
	WESPOKE_TEST_KILLS=$(KILLS) $(BIN)/pytest tests/kafka/test_faults.py

# The peers have an environment of their own. spaCy's model is not on PyPI, but conda-forge has it.
.venv-peers/.installed: benchmarks/peers.txt | $(BIN)/uv
	rm -rf .venv-peers
	if command -v micromamba >/dev/null; then \
		micromamba create --yes --quiet --prefix $(CURDIR)/.venv-peers --override-channels -c conda-forge \
			python=3.11 pytorch-cpu spacy-model-en_core_web_lg; \
	else $(PYTHON) -m venv .venv-peers; fi
	$(BIN)/uv pip install --quiet --python .venv-peers/bin/python -r benchmarks/peers.txt
	.venv-peers/bin/python -c 'import en_core_web_lg' || .venv-peers/bin/python -m spacy download en_core_web_lg
	@touch $@

# INPUT names files of entries, as JSON Lines; see docs/performance.md.
bench: install .venv-peers/.installed
	$(BIN)/python -m benchmarks.throughput $(INPUT)
	$(BIN)/python -m benchmarks.worker $(firstword $(INPUT))
	$(BIN)/python -m benchmarks.interfaces
	$(BIN)/python -m benchmarks.connectors
	$(BIN)/python -m benchmarks.operations $(firstword $(INPUT))
	$(BIN)/python -m benchmarks.masking --spacy-model .venv-peers/lib/python3.1?/site-packages/en_core_web_lg/en_core_web_lg-*

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

schemas: install
	$(BIN)/python -m wespoke_schemas.generate schemas

kafka-up:
	@deploy/kafka/broker.sh up

kafka-down:
	@deploy/kafka/broker.sh down

# PUBLIC names a folder of public data sets to score as well; see docs/extraction.md.
eval: install
	@status=0; for part in summaries memory masking recall; do \
		$(BIN)/python evaluation/$$part.py $(if $(PUBLIC),--public "$(PUBLIC)") || status=1; \
	done; exit $$status

# DATA names your own labelled files or folders, which are added to ours.
MODEL ?= wespoke-tagger
train: .venv-torch/.installed
	.venv-torch/bin/python -m training.train \
		training/data $(DATA) --out "$(MODEL)" $(OPTIONS)

train-masking: .venv-torch/.installed
	.venv-torch/bin/python -m training.masking.train

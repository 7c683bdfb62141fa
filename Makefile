PYTHON ?= python3
BIN := .venv/bin
export KAFKA_PORT ?= 9092
export KAFKA_DIR ?= $(CURDIR)/.kafka/$(KAFKA_PORT)

.PHONY: install lock demo test lint schemas kafka-up kafka-down

install: .venv/.installed

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "wespoke needs Python 3.11 or later: set PYTHON.")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv==0.14.0

.venv/.installed: pyproject.toml requirements.lock | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.lock
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --no-build-isolation --editable .
	@touch $@

lock: | $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-annotate --group dev \
		--custom-compile-command 'make lock' pyproject.toml --output-file requirements.lock

demo: install
	@$(BIN)/wespoke demo

test: install
	$(BIN)/pytest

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

# Needs Python 3.11 and make. Environments are made on first use, in .venv and .venv-NAME.
PYTHON ?= $(shell command -v python3.11 || command -v python3)
DEMO := .build/demo
IN_PARALLEL := --numprocesses auto --maxprocesses 4 --dist loadfile
# Without bytecode, every Airflow process would spend seconds compiling its imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo test test-all lint stack wheel clean

help:
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/  make \1\t\2/p' Makefile | expand -t 18

demo: .venv/ready ## run an example DAG on real Airflow, and show its column lineage
	@rm -rf $(DEMO) && mkdir -p $(DEMO)
	@AIRFLOW_CONN_WAREHOUSE='{"conn_type": "sqlite", "host": "$(DEMO)/shop.db"}' \
		.venv/bin/airflow-ol-ext run dags_examples/customer_revenue.py --events $(DEMO)/events.jsonl
	@.venv/bin/airflow-ol-ext report --events $(DEMO)/events.jsonl -o $(DEMO)/lineage.html

test: .venv/ready ## the tests that need no server
	.venv/bin/pytest -m "not server" $(IN_PARALLEL)

test-all: test .venv-full/ready .venv-dbt/ready ## those, and the tests that start servers
	.venv-full/bin/pytest -m server -rs
	.venv-dbt/bin/pytest tests/python_tasks/test_cosmos.py tests/python_tasks/test_dbt_in_bash.py

lint: .venv/ready ## ruff, mypy and import-linter
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache

stack: .venv-full/ready ## Airflow on PostgreSQL with the example DAGs, until Ctrl-C; takes OPTIONS=--help
	@exec .venv-full/bin/python -m devstack $(OPTIONS)

wheel: .venv/ready ## build the wheel and the sdist into dist/
	.venv/bin/python -m build

clean: ## remove the environments and all that was built
	rm -rf .venv .venv-* .build dist

REQUIREMENTS := pyproject.toml $(wildcard requirements/*.txt requirements/pins/*.txt)

.venv/ready: $(REQUIREMENTS)
	@requirements/install "$(PYTHON)" .venv dev
	@touch $@

.venv-%/ready: $(REQUIREMENTS)
	@requirements/install "$(PYTHON)" .venv-$* $*
	@touch $@

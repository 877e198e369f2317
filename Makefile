# Needs Python 3.11 and make. Environments are made on first use, in .venv and .venv-NAME.
PYTHON ?= $(shell command -v python3.11 || command -v python3)
DEMO := .build/demo
ON_SQLITE := AIRFLOW_CONN_WAREHOUSE='{"conn_type": "sqlite", "host": "$(CURDIR)/$(DEMO)/shop.db"}' .venv/bin/airflow-ol-ext
IN_PARALLEL := --numprocesses auto --maxprocesses 4 --dist loadfile
# Without bytecode, every Airflow process would spend seconds compiling its imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo test test-all lint stack wheel clean

help:
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/  make \1\t\2/p' Makefile | expand -t 18

demo: .venv/ready ## run an example DAG on real Airflow, show its column lineage, and catch a breaking edit
	@rm -rf $(DEMO) && mkdir -p $(DEMO)
	@$(ON_SQLITE) run dags_examples/customer_revenue.py --events $(DEMO)/events.jsonl
	@.venv/bin/airflow-ol-ext report --events $(DEMO)/events.jsonl -o $(DEMO)/lineage.html
	@printf '\nNow one column is renamed in a copy of the DAG. With no task run, `scan` and `diff` say:\n\n'
	@sed 's/AS total_revenue/AS revenue/' dags_examples/customer_revenue.py > $(DEMO)/customer_revenue.py
	@$(ON_SQLITE) scan dags_examples/customer_revenue.py --events $(DEMO)/before.jsonl > /dev/null
	@$(ON_SQLITE) scan $(DEMO)/customer_revenue.py --events $(DEMO)/after.jsonl > /dev/null
	@.venv/bin/airflow-ol-ext diff $(DEMO)/before.jsonl $(DEMO)/after.jsonl; test $$? = 1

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

# Every target sets up what it needs, inside the checkout.
PYTHON ?= python3
BIN := .venv/bin
HOSTS := .openclaw-test
OPENCLAW ?= 2026.9.6
NODE := 24.16.0
APT := DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o Acquire::Retries=3 -o DPkg::Lock::Timeout=300

.PHONY: demo test lint test-browser test-openclaw docs

demo: .venv/product
	$(BIN)/automemory demo

test: .venv/dev
	$(BIN)/pytest -q

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Without Chromium or Chrome on PATH, this installs Debian's Chromium, which takes root.
test-browser: .venv/dev
	command -v chromium || command -v google-chrome || command -v chromium-browser || \
		{ $(APT) update; $(APT) install --no-install-recommends chromium; }
	$(BIN)/pytest -q -m browser

# OPENCLAW=2026.6.35, 2026.4.1 or 2026.3.24 runs the same story on that release.
test-openclaw: .venv/dev $(HOSTS)/$(OPENCLAW)/done
	PATH="$(CURDIR)/$(HOSTS)/$(OPENCLAW)/node_modules/.bin:$(CURDIR)/$(HOSTS)/node/bin:$$PATH" $(BIN)/pytest -q -m openclaw

docs: .venv/dev
	$(BIN)/python docs/make_commands.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@ .venv/product

$(HOSTS)/node/bin/node:
	micromamba create -y -q -p "$(CURDIR)/$(HOSTS)/node" -c conda-forge 'nodejs>=$(NODE),<25'

$(HOSTS)/%/done: $(HOSTS)/node/bin/node
	PATH="$(CURDIR)/$(HOSTS)/node/bin:$$PATH" npm install --prefix $(HOSTS)/$* --ignore-scripts --no-fund --no-audit openclaw@$*
	touch $@

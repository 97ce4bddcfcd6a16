name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      # The tests download their embedding model into the checkout, and convert it once.
      - uses: actions/cache@v4
        with:
          path: .cache/huggingface
          key: models-${{ hashFiles('automemory/embedding/**/*.py') }}
      - run: make lint
      - run: make test
      - run: make test-browser

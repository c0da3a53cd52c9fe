name: Test
on: [push, pull_request]
permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.12", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the upgrade is tested on a project made by an earlier release
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python make.py install
      - run: python make.py lint
        if: matrix.os == 'ubuntu-latest' && matrix.python == '3.11'
      - run: python make.py test

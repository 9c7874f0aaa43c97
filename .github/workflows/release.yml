# Builds the distributions, and publishes them for a tag such as v1.2.3. A manual run only builds.
# This workflow has passed actionlint, but has never run. CONTRIBUTING.md describes PyPI's set-up.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: python -m pip install "cibuildwheel==4.4.*"
      - run: python -m cibuildwheel --output-dir dist
      - uses: actions/upload-artifact@v7
        with:
          name: dist-wheels-${{ matrix.os }}
          path: dist/
          if-no-files-found: error

  sdist-and-client:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: python -m pip install build twine
      - run: python -m build --sdist --outdir dist
      - name: Build the client-only package
        # flit includes the licence only from the package's own directory.
        run: |
          cp LICENSE clients/python/
          python -m build --outdir dist clients/python
      - run: python -m twine check dist/*
      - name: Check that the tag is the packages' version
        if: github.ref_type == 'tag'
        run: ls "dist/screenlens-${GITHUB_REF_NAME#v}.tar.gz" "dist/screenlens_client-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: actions/upload-artifact@v7
        with:
          name: dist-sdist-and-client
          path: dist/
          if-no-files-found: error

  # The only job that can obtain a PyPI token. It runs none of the repository's code.
  publish:
    if: github.event_name == 'push'
    needs: [test, wheels, sdist-and-client]
    runs-on: ubuntu-latest
    timeout-minutes: 15
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: dist-*
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1

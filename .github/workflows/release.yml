# A tag such as v0.4.0 builds the packages, tries them, and publishes them as a release.
name: Release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: source scripts/common.sh && test "$GITHUB_REF_NAME" = "v$(project_version)"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: scripts/package
      - name: Try the wheel in a fresh environment
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install dist/*.whl
          "$RUNNER_TEMP/venv/bin/vramfit" check samples/sort_events.cu --args 1000000 --strict
      - name: Try the tarball with glibc 2.28 and no headers
        run: |
          tar -xzf dist/*.tar.gz -C "$RUNNER_TEMP"
          docker run --rm -v "$(echo "$RUNNER_TEMP"/vramfit-*-linux-x86_64):/opt/vramfit:ro" \
            -v "$(echo "$RUNNER_TEMP"/venv/lib/python3*/site-packages/nvidia/cu13):/opt/cuda:ro" almalinux:8 \
            /opt/vramfit/bin/vramfit check /opt/vramfit/share/doc/vramfit/samples/sort_events.cu --args 1000000 --strict
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes "See CHANGELOG.md." ./*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

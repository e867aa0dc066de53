# Builds the volunteers' app for the systems on which it runs under BOINC's wrapper. See docs/app.md.
name: app

on:
  workflow_dispatch:
    inputs:
      windows-wrapper:
        description: URL of the zip file that holds BOINC's wrapper for windows_x86_64
        required: true
      macos-wrapper:
        description: URL of the zip file that holds BOINC's wrapper for macOS on Arm
        required: true
      cuda:
        description: Also build the CUDA version for Windows
        type: boolean
        default: false

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - runner: windows-latest
            wrapper: ${{ inputs.windows-wrapper }}
            options: ${{ inputs.cuda && '--cuda' || '' }}
          - runner: macos-latest
            wrapper: ${{ inputs.macos-wrapper }}
            options: ""
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install .
      - name: Fetch BOINC's wrapper
        env:
          URL: ${{ matrix.wrapper }}
        run: |
          curl --fail --location --proto =https --output wrapper.zip "$URL"
          python -m zipfile --extract wrapper.zip wrapper
      - name: Build
        env:
          OPTIONS: ${{ matrix.options }}
        run: |
          wrapper=$(find wrapper -type f -name 'wrapper*' ! -name '*.pdb' -print -quit)
          apriori-home app build built --boinc-wrapper "$wrapper" ${OPTIONS:+"$OPTIONS"}
      - uses: actions/upload-artifact@v4
        with:
          name: app-${{ matrix.runner }}
          path: built
          if-no-files-found: error

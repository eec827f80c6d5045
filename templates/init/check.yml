name: Check recorded results
on: [push, pull_request]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false # the suite runs the repository's code
      - uses: actions/setup-python@v7
        with:
          python-version: "PYTHON_VERSION" # the one that recorded the baselines
      - run: pip install -r bench/requirements.txt
      - run: starfold check --junit check.xml --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: starfold-check
          path: check.xml

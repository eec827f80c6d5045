# Under Settings, Pages, choose GitHub Actions as the source.
name: Publish the site
on: [push, workflow_dispatch]
permissions:
  contents: read
  pages: write
  id-token: write
jobs:
  publish:
    if: github.ref_name == github.event.repository.default_branch
    concurrency: pages
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "PYTHON_VERSION"
      - run: pip install -r bench/requirements.txt
      - run: starfold report --out reports
      - uses: actions/upload-pages-artifact@v5
        with:
          path: reports
      - id: deploy
        uses: actions/deploy-pages@v5

# A GitHub Actions workflow for a paper's repository. It shows what each caption lacks beside its line in a pull
# request, and fails on a placeholder or on a caption that its figure contradicts.
# It expects capcli among the project's dependencies, and the paper in main.tex.
name: Captions
on: [pull_request]
permissions:
  contents: read
jobs:
  captions:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          lfs: true
      - uses: astral-sh/setup-uv@v6
      - run: uv run capcli score main.tex --no-rating --format github --fail-on placeholder,contradiction

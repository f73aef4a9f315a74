# A GitHub Actions workflow that fails when the model in ./model gets worse on the data set in ./data.
# It expects capcli among the project's dependencies, and baseline.json from an earlier run's scores/scores.json.
name: Caption quality
on: [pull_request]
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          lfs: true
      - uses: astral-sh/setup-uv@v6
      - run: uv run capcli eval data --model model --min rougeL=0.20 --baseline baseline.json --max-drop rougeL=0.01 --out scores
      - if: ${{ !cancelled() }}
        run: cat scores/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: scores
          path: scores

name: nightly
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
concurrency: ackproof-nightly # two at once would each save a history that lacks the other's night
jobs:
  shard:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: make build && echo "$PWD/bin" >> "$GITHUB_PATH"
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 21
      - name: Run this shard
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: make nightly ARGS="--shard $SHARD --out results"
      - name: Keep the runs, whatever their verdict
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: results
          overwrite: true
          retention-days: 14

  long-tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 270
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The API is compared with an earlier commit.
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo --preserve-env env "PATH=$PATH" .ci/run test-long

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: make build && echo "$PWD/bin" >> "$GITHUB_PATH"
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - name: Merge the shards; a missing one is inconclusive
        run: ackproof report shards/* --out report
      - name: Fetch the earlier nights
        if: always()
        uses: actions/cache/restore@v4
        with:
          path: nights
          key: ackproof-nights-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: ackproof-nights-
      - name: Show the trend
        if: always()
        run: |
          mkdir -p nights
          cp report/result.json "nights/$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT.json"
          ackproof trend nights | tee report/trend.txt
          { echo "## Trend"; echo; sed 's/^/    /' report/trend.txt; } >> "$GITHUB_STEP_SUMMARY"
      - name: Keep them for the next night
        if: always()
        uses: actions/cache/save@v4
        with:
          path: nights
          key: ackproof-nights-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Keep the report
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: report
          overwrite: true

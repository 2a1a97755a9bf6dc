# Copy this file to .github/workflows/ in your repository. Set the repository variables ACKPROOF_REPOSITORY
# (owner/name of ackproof's source) and ACKPROOF_REF (the commit or tag to build).
# A job's own token cannot read another private repository. If ackproof's source is private, also set the secret
# ACKPROOF_TOKEN to a token that may read its contents.
# Add --config server.properties to the `ackproof run` line, or the job tests only ackproof's own settings.
# That line also takes --kafka, --image and your own scenario files.
name: ackproof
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
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.ACKPROOF_REPOSITORY }}
          ref: ${{ vars.ACKPROOF_REF }}
          path: .ackproof
          token: ${{ secrets.ACKPROOF_TOKEN || github.token }}
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: .ackproof/go.mod
          cache-dependency-path: .ackproof/go.sum
      - run: make -C .ackproof build && echo "$PWD/.ackproof/bin" >> "$GITHUB_PATH"
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 21
      - name: Run this shard
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: ackproof run --suite nightly --strict --shard "$SHARD" --out results
      - name: Keep the runs, whatever their verdict
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: results
          overwrite: true
          retention-days: 14

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.ACKPROOF_REPOSITORY }}
          ref: ${{ vars.ACKPROOF_REF }}
          path: .ackproof
          token: ${{ secrets.ACKPROOF_TOKEN || github.token }}
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: .ackproof/go.mod
          cache-dependency-path: .ackproof/go.sum
      - run: make -C .ackproof build && echo "$PWD/.ackproof/bin" >> "$GITHUB_PATH"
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

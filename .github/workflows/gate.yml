# Gates counts and time against the pull request's base, in two shards, and merges their results.
# To copy it, replace scripts/gate with your own build of both revisions and `harness gate --baseline=OLD --plugin=NEW`.
name: gate
on: pull_request
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Compare with the base
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: scripts/gate "$BASE" --shard="$SHARD" --out=verdict --format=md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: verdict

  report:
    needs: gate
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - run: scripts/build -DPERCYCLE_SCENARIOS=OFF
      - name: Merge the shards
        run: build/harness report shards/*/results.json --out=report --format=md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: report
          path: report

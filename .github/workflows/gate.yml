# Gates counts and time against the pull request's base, in two shards.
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
      - uses: ./
        with:
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
          arguments: --define=PERCYCLE_HARNESS=OFF --define=PERCYCLE_SCENARIOS=ON
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: percycle-gate

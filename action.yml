name: Percycle gate
description: Fails if a project's benchmarks take more time or bytes than at the base revision.
inputs:
  project:
    description: The project's folder.
    default: .
  against:
    description: The revision to compare with. By default a pull request's base, or the commit before a push.
    default: ''
  shard:
    description: I/N, to measure only part I of N.
    default: ''
  arguments:
    description: More options for 'percycle gate', such as --define=BUILD_BENCHMARKS=ON. Quote as in a shell; nothing is expanded.
    default: ''
  out:
    description: The folder that receives the verdict and the reports.
    default: percycle-gate
runs:
  using: composite
  steps:
    - shell: bash
      env:
        PERCYCLE_PROJECT: ${{ inputs.project }}
        PERCYCLE_AGAINST: ${{ inputs.against }}
        PERCYCLE_BEFORE: ${{ github.event.before }}
        PERCYCLE_SHARD: ${{ inputs.shard }}
        PERCYCLE_ARGUMENTS: ${{ inputs.arguments }}
        PERCYCLE_OUT: ${{ inputs.out }}
      run: '"$GITHUB_ACTION_PATH/scripts/ci-gate"'

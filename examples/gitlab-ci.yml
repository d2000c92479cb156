# A GitLab job that gates merge requests, in two shards. Set the variable PERCYCLE_GIT_URL to where Percycle is kept.
percycle:
  image: debian:13
  parallel: 2
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_SUBMODULE_STRATEGY: recursive
  script:
    - apt-get update && apt-get install -y git ca-certificates
    - git clone --depth=1 "$PERCYCLE_GIT_URL" /opt/percycle
    - /opt/percycle/scripts/ci-gate --define=BUILD_BENCHMARKS=ON
  artifacts:
    when: always
    paths: [percycle-gate]
    reports:
      junit: percycle-gate/junit.xml

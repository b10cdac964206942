# Add to .gitlab-ci.yml. The image is the one that builds your project, with vramfit installed.
vramfit:
  stage: test
  image: $BUILD_IMAGE
  variables:
    GIT_DEPTH: "0"  # The base must be in the clone.
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # A merge request's findings are compared with this report.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  cache:
    key: vramfit
    paths: [.vramfit-cache]
  script:
    - cmake -S . -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    # The first is set where the pipeline runs on the merged result.
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}}
    - >-
      vramfit check -p build --cache-dir .vramfit-cache ${base:+"--base=$base"}
      --also gitlab=gl-code-quality-report.json --also markdown=vramfit.md
  artifacts:
    when: always
    paths: [vramfit.md]
    reports:
      codequality: gl-code-quality-report.json

# Run the suite in tests/, and show what a merge request moves. Add this to .gitlab-ci.yml.
.landfall:
  image:
    name: ghcr.io/landfall/landfall:v0.2.0
    entrypoint: [""]
  artifacts:
    when: always
    paths: [report.html]
    reports: {junit: junit.xml}
  # Exit 3 is a broken environment. Any other is a verdict.
  retry: {max: 1, exit_codes: 3}

test:
  extends: .landfall
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" || $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - landfall test tests --report junit.xml --report report.html

diff:
  extends: .landfall
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: 0
    # The runner clones as another user than the image's.
    GIT_CONFIG_COUNT: 1
    GIT_CONFIG_KEY_0: safe.directory
    GIT_CONFIG_VALUE_0: $CI_PROJECT_DIR
  script:
    - landfall diff tests --from "git=$CI_MERGE_REQUEST_DIFF_BASE_SHA" --report junit.xml --report report.html

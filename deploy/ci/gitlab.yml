# Include this file, and give a job `extends: .tfwalk`. docs/ci.md has its variables.
.tfwalk:
  before_script:
    # Beside the checkout, where after_script's new shell finds it and a `git clean` does not.
    - |
      tfwalk_home="$CI_PROJECT_DIR.tmp/tfwalk-$CI_JOB_ID"
      export PATH="$tfwalk_home/shims:$PATH:$tfwalk_home/bin" TFWALK_STATE="$tfwalk_home/state"
      if [ -n "${TFWALK_PACKAGE:-}" ] && ! command -v tfwalk >/dev/null; then
        npm install --global --silent --prefix "$tfwalk_home" -- "$TFWALK_PACKAGE" || echo "tfwalk: cannot be installed" >&2
      fi
      tfwalk shims "$tfwalk_home/shims" || echo "tfwalk: Terraform will not be traced" >&2
      hash -r
  after_script:
    - |
      tfwalk_home="$CI_PROJECT_DIR.tmp/tfwalk-$CI_JOB_ID"
      export PATH="$PATH:$tfwalk_home/bin" TFWALK_STATE="$tfwalk_home/state"
      cat "$TFWALK_STATE/shims.log" 2>/dev/null || true
      if tfwalk report --job --html tfwalk-report.html; then
        tfwalk report --job --markdown >tfwalk-report.md || rm -f tfwalk-report.md
        tfwalk report --job --annotations gitlab >tfwalk-code-quality.json || rm -f tfwalk-code-quality.json
      fi
      if [ -n "${TFWALK_BROKERS:-}" ]; then tfwalk tail --once --ship-timeout 2m || true; fi
      rm -rf "$tfwalk_home"
  artifacts:
    when: always
    paths: [tfwalk-report.html, tfwalk-report.md]
    reports:
      codequality: tfwalk-code-quality.json

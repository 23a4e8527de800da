# Include this file, and give a job `extends: .tfwalk`. docs/guides/ci.md has its variables.
# Set TFWALK_SALT as a masked variable of the project. It keys the hashes of hidden for_each keys, and no cache holds it.
# To join a fleet, set TFWALK_SERVER, and TFWALK_TOKEN as a masked and protected variable. A fork's merge request is
# run without the token, but can change this file, so it is the protection that keeps the token from it.
.tfwalk:
  before_script:
    # Beside the checkout, where after_script's new shell finds it and a `git clean` does not.
    - |
      tfwalk_home="$CI_PROJECT_DIR.tmp/tfwalk-$CI_JOB_ID"
      export PATH="$tfwalk_home/shims:$PATH:$tfwalk_home/bin" TFWALK_STATE="$tfwalk_home/state"
      [ "${CI_MERGE_REQUEST_SOURCE_PROJECT_ID:-}" = "${CI_MERGE_REQUEST_PROJECT_ID:-}" ] || unset TFWALK_TOKEN
      export TFWALK_CODE_QUALITY="$tfwalk_home/gate.json"
      tfwalk_download() {
        if command -v curl >/dev/null; then
          curl -fsSL --connect-timeout 20 --max-time 180 -o "$1" "${TFWALK_RELEASE%/}/$1"
        else
          timeout 180 wget -q -O "$1" "${TFWALK_RELEASE%/}/$1"
        fi
      }
      # Prints why it failed. The file comes onto PATH only once it has been checked.
      tfwalk_take_release() (
        file=tfwalk-$(uname -s | tr LD ld)-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')
        case $(ldd /bin/sh 2>&1) in *musl*) file=$file-musl ;; esac
        mkdir -p "$tfwalk_home/bin" && cd "$tfwalk_home" && tfwalk_download SHA256SUMS && tfwalk_download "$file" ||
          { echo "$file or SHA256SUMS cannot be downloaded from TFWALK_RELEASE, with curl or wget" && exit 1; }
        sum=$(sha256sum "$file" 2>/dev/null || shasum -a 256 "$file") && grep -qxF "$sum" SHA256SUMS ||
          { echo "$file does not match SHA256SUMS" && exit 1; }
        chmod +x "$file" && "./$file" --version >/dev/null && mv "$file" bin/tfwalk ||
          { echo "$file does not start. On Alpine it needs the package libstdc++" && exit 1; }
      )
      if [ -n "${TFWALK_RELEASE:-}" ] && ! command -v tfwalk >/dev/null; then
        tfwalk_reason=$(tfwalk_take_release) || echo "tfwalk: $tfwalk_reason" >&2
      fi
      if [ -n "${TFWALK_PACKAGE:-}" ] && ! command -v tfwalk >/dev/null; then
        npm install --global --silent --prefix "$tfwalk_home" -- "$TFWALK_PACKAGE" || echo "tfwalk: cannot be installed" >&2
      fi
      if [ -n "${TFWALK_HISTORY_CACHE:-}" ]; then
        if [ ! -d "$CI_PROJECT_DIR/$TFWALK_HISTORY_CACHE" ]; then
          echo "tfwalk: no history was restored. A job with its own cache: must also list the two of .tfwalk-caches" >&2
        fi
        mkdir -p -m 700 "$TFWALK_STATE" "$CI_PROJECT_DIR/$TFWALK_HISTORY_CACHE" &&
          ln -s "$CI_PROJECT_DIR/$TFWALK_HISTORY_CACHE" "$TFWALK_STATE/history" || echo "tfwalk: no history is kept" >&2
      fi
      tfwalk shims "$tfwalk_home/shims" || echo "tfwalk: Terraform will not be traced" >&2
      hash -r
  after_script:
    - |
      tfwalk_home="$CI_PROJECT_DIR.tmp/tfwalk-$CI_JOB_ID"
      export PATH="$PATH:$tfwalk_home/bin" TFWALK_STATE="$tfwalk_home/state"
      [ "${CI_MERGE_REQUEST_SOURCE_PROJECT_ID:-}" = "${CI_MERGE_REQUEST_PROJECT_ID:-}" ] || unset TFWALK_TOKEN
      tfwalk_server="${TFWALK_SERVER:-}"
      unset TFWALK_SERVER
      cat "$TFWALK_STATE/shims.log" 2>/dev/null || true
      if [ -d "$TFWALK_STATE/traces" ] && tfwalk report --job --html tfwalk-report.html; then
        tfwalk report --job --markdown >tfwalk-report.md || rm -f tfwalk-report.md
        tfwalk report --job --annotations gitlab >tfwalk-code-quality.json || rm -f tfwalk-code-quality.json
      fi
      if [ -f "$tfwalk_home/gate.json" ]; then
        # Joins two JSON arrays, of which the first may be empty or missing.
        tfwalk_findings=$(cat tfwalk-code-quality.json 2>/dev/null || true)
        case $tfwalk_findings in *'{'*) tfwalk_findings="${tfwalk_findings%]}," ;; *) tfwalk_findings='[' ;; esac
        { printf %s "$tfwalk_findings" && tail -c +2 "$tfwalk_home/gate.json"; } >tfwalk-code-quality.json || true
      fi
      if [ -n "${TFWALK_BROKERS:-}${tfwalk_server:+${TFWALK_TOKEN:+set}}" ]; then
        TFWALK_SERVER="$tfwalk_server" tfwalk tail --once --ship-timeout 2m || true
      fi
      rm -rf "$tfwalk_home"
  artifacts:
    when: always
    paths: [tfwalk-report.html, tfwalk-report.md]
    reports:
      codequality: tfwalk-code-quality.json

# Every job reads the default branch's history, and saves under its own branch's name. So only the default branch
# writes what is read, whatever `rules:` the job has. A job with its own `cache:` lists these two with `!reference`.
.tfwalk-caches:
  restore: &tfwalk-restore
    key: tfwalk-${CI_JOB_NAME_SLUG}_${CI_DEFAULT_BRANCH}
    paths: [.tfwalk-history]
    policy: pull
    # A merge request's branch is not protected, and would otherwise have a cache of its own.
    unprotect: true
  save: &tfwalk-save # No slug has an underscore, so no branch's name can make this another job's key.
    key: tfwalk-${CI_JOB_NAME_SLUG}_${CI_COMMIT_BRANCH}
    paths: [.tfwalk-history]
    policy: push
    unprotect: true
    # Or a slowdown that has been merged would fail the gate, and never become the baseline.
    when: always

# With `extends: .tfwalk-history`, a job also has the default branch's earlier runs, for `tfwalk diff --baseline`.
.tfwalk-history:
  extends: .tfwalk
  variables:
    TFWALK_HISTORY_CACHE: .tfwalk-history
    TFWALK_KEEP_SPANS: 1d
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  cache:
    - *tfwalk-restore
    - *tfwalk-save

# Atlantis's server-side configuration.
repos:
  - id: /.*/
    workflow: tfwalk

workflows:
  tfwalk:
    plan:
      steps:
        # Atlantis gives these to its `env` and `run` steps, but not to `init`, `plan` and `apply`.
        - &owner { env: { name: BASE_REPO_OWNER, command: printf %s "$BASE_REPO_OWNER" } }
        - &repository { env: { name: BASE_REPO_NAME, command: printf %s "$BASE_REPO_NAME" } }
        - &project { env: { name: PROJECT_NAME, command: printf %s "$PROJECT_NAME" } }
        - &directory { env: { name: REPO_REL_DIR, command: printf %s "$REPO_REL_DIR" } }
        - &pull { env: { name: PULL_NUM, command: printf %s "$PULL_NUM" } }
        - &url { env: { name: PULL_URL, command: printf %s "$PULL_URL" } }
        - &branch { env: { name: HEAD_BRANCH_NAME, command: printf %s "$HEAD_BRANCH_NAME" } }
        - &commit { env: { name: HEAD_COMMIT, command: printf %s "$HEAD_COMMIT" } }
        # Projects run side by side, so the latest run may be another's. A failed step leaves this file behind.
        - &trace
          env:
            name: TFWALK_OUT
            command: rm -f "$PLANFILE.trace" 2>/dev/null; printf %s "$PLANFILE.trace"
        - init
        - plan
        - &findings { run: tfwalk-findings 2>/dev/null || true }
    apply:
      steps: [*owner, *repository, *project, *directory, *pull, *url, *branch, *commit, *trace, apply, *findings]

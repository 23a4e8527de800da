# Fails a pull request whose plan is slower than main's usually are. Main's runs are kept in the cache.
name: plan
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-latest
    env:
      # Keys the hashes of hidden for_each keys. It must stay the same from job to job, and out of any cache.
      TFWALK_SALT: ${{ secrets.TFWALK_SALT }}
      # A baseline needs only the runs' summaries, so this keeps the cache small.
      TFWALK_KEEP_SPANS: 1d
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v4
      - uses: actions/cache/restore@v4
        with:
          path: .tfwalk-history
          key: tfwalk-dns-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: tfwalk-dns-
      # Your copy of tfwalk's repository, at the commit of a release. Any other commit is built, which needs npm.
      - uses: OWNER/tfwalk@COMMIT
        with:
          working-directory: live/dns
          history: .tfwalk-history
      - run: terraform init -input=false
        working-directory: live/dns
      - run: terraform plan -input=false
        working-directory: live/dns
      - if: github.event_name == 'pull_request'
        run: tfwalk diff --baseline --threshold 20% --markdown >>"$GITHUB_STEP_SUMMARY"
      - if: github.event_name == 'push'
        uses: actions/cache/save@v4
        with:
          path: .tfwalk-history
          key: tfwalk-dns-${{ github.run_id }}-${{ github.run_attempt }}

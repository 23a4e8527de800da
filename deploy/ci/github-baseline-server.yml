# Fails a pull request whose plan is slower than usual. Runs go to `tfwalk serve`, which gives the earlier ones.
# The token is one from `tfwalk token create NAME --projects … --send --read`.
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
      TFWALK_SERVER: ${{ vars.TFWALK_SERVER }}
      # Not for a fork's pull request, even where the repository's settings would give it the secrets.
      TFWALK_TOKEN: ${{ (!github.event.pull_request || github.event.pull_request.head.repo.full_name == github.repository) && secrets.TFWALK_TOKEN || '' }}
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v4
      # Your copy of tfwalk's repository, at the commit of a release. Any other commit is built, which needs npm.
      - uses: OWNER/tfwalk@COMMIT
        with:
          working-directory: live/dns
      - run: terraform init -input=false
        working-directory: live/dns
      - run: terraform plan -input=false
        working-directory: live/dns
      - if: github.event_name == 'pull_request'
        run: tfwalk diff --baseline --threshold 20% --markdown >>"$GITHUB_STEP_SUMMARY"

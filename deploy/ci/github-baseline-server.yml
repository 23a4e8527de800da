# Fails a pull request whose plan is slower than usual. Runs go to Kafka, and `tfwalk serve` gives the earlier ones.
name: plan
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read

jobs:
  plan:
    runs-on: self-hosted
    env:
      # Keys the hashes of hidden for_each keys. It must stay the same from job to job, and out of any cache.
      TFWALK_SALT: ${{ secrets.TFWALK_SALT }}
      TFWALK_BROKERS: ${{ vars.TFWALK_BROKERS }}
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v4
      # Your copy of tfwalk's repository, at a commit that you have chosen.
      - uses: OWNER/tfwalk@COMMIT
        with:
          working-directory: live/dns
      - run: terraform init -input=false
        working-directory: live/dns
      - run: terraform plan -input=false
        working-directory: live/dns
      - if: github.event_name == 'pull_request'
        run: tfwalk diff --baseline --threshold 20% --markdown >>"$GITHUB_STEP_SUMMARY"
        env:
          TFWALK_SERVER: ${{ vars.TFWALK_SERVER }}
          TFWALK_TOKEN: ${{ secrets.TFWALK_TOKEN }}

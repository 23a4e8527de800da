# Plans a pull request on one of GitHub's runners, and explains the time that it took.
name: plan
on: pull_request
permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-latest
    env:
      # Keys the hashes of hidden for_each keys. It must stay the same from job to job, and out of any cache.
      TFWALK_SALT: ${{ secrets.TFWALK_SALT }}
      # With these two, the runs join your fleet. Without them, they are only explained here.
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
      - run: terraform plan -input=false -detailed-exitcode
        working-directory: live/dns

# A workflow for a self-hosted runner that has Terraform and tfwalk installed, and can reach `tfwalk serve`.
# The runner's state directory outlives the job, so the next job ships what this one could not.
name: apply
on:
  push:
    branches: [main]
permissions:
  contents: read
concurrency: apply

jobs:
  apply:
    runs-on: self-hosted
    env:
      # Keys the hashes of hidden for_each keys. It must stay the same from job to job, and out of any cache.
      TFWALK_SALT: ${{ secrets.TFWALK_SALT }}
      TFWALK_SERVER: ${{ vars.TFWALK_SERVER }}
      TFWALK_TOKEN: ${{ secrets.TFWALK_TOKEN }}
      # Only for a runner that writes to Kafka itself. Those that are not set are empty, which tfwalk takes as unset.
      TFWALK_BROKERS: ${{ vars.TFWALK_BROKERS }}
      TFWALK_KAFKA_TLS: ${{ vars.TFWALK_KAFKA_TLS }}
      TFWALK_KAFKA_SASL: ${{ vars.TFWALK_KAFKA_SASL }}
      TFWALK_KAFKA_USERNAME: ${{ vars.TFWALK_KAFKA_USERNAME }}
      TFWALK_KAFKA_PASSWORD: ${{ secrets.TFWALK_KAFKA_PASSWORD }}
    steps:
      - uses: actions/checkout@v4
      - run: tfwalk run -- terraform init -input=false
      - run: tfwalk run -- terraform apply -input=false -auto-approve
      - name: Ship what is left, which matters on a runner that is thrown away
        if: always()
        continue-on-error: true
        run: tfwalk tail --once --ship-timeout 2m

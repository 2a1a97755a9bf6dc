version: 1
name: late-produce
description: A delayed write arrives after its transaction was aborted, and opens one that nobody will end (KIP-890).
fixed: [cluster.features.transaction.version, cluster.config.transaction.partition.verification.enable]
needs-kafka: "4.0"
cluster:
  features:
    transaction.version: 0
  config:
    transaction.partition.verification.enable: false
workload:
  kind: transaction
  producers: 1
  give-up: 1s
  request-timeout: 10s
  transaction-timeout: 3s
expect: [hanging-transaction]
steps:
  - fault: hold-request
    request: produce
    client: waits
  - wait: {acked: 20} # By now the producer has aborted, and goes on under a new ID.
  - heal: all

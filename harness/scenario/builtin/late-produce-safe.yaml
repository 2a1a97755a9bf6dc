version: 1
name: late-produce-safe
description: With partition verification, the broker asks the coordinator first, and refuses a write for an aborted transaction.
fixed: [cluster.features.transaction.version]
needs-kafka: "4.0"
cluster:
  features:
    transaction.version: 0
  config:
    transaction.partition.verification.enable: true
workload:
  kind: transaction
  producers: 1
  give-up: 1s
  request-timeout: 10s
  transaction-timeout: 3s
steps:
  - fault: hold-request
    request: produce
    client: waits
  - wait: {acked: 20} # By now the producer has aborted, and goes on under a new ID.
  - heal: all

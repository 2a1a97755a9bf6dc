version: 1
name: late-end-txn-safe
description: With transaction version 2, each transaction has its own epoch, so a delayed commit is fenced.
needs-kafka: "4.0"
cluster:
  features:
    transaction.version: 2
topic:
  partitions: 2
workload:
  kind: transaction
  producers: 1
  transaction-size: 2
  abort-every: 2 # The transaction after a commit is then one that aborts.
steps:
  - fault: hold-request
    request: commit
    client: retries
    until: next-write
  - wait: {acked: 20}

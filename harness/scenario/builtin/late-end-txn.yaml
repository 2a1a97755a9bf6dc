version: 1
name: late-end-txn
description: A delayed commit arrives in the middle of the producer's next transaction, and commits half of it (KAFKA-17754).
fixed: [cluster.features.transaction.version]
needs-kafka: "4.0"
cluster:
  features:
    transaction.version: 0
topic:
  partitions: 2
workload:
  kind: transaction
  producers: 1
  transaction-size: 2
  abort-every: 2 # The transaction after a commit is then one that aborts.
expect: [aborted-read, torn-transaction]
steps:
  - fault: hold-request
    request: commit
    client: retries
    until: next-write
  - wait: {acked: 20}

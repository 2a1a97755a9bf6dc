version: 1
name: kafka-17754
description: A delayed commit arrives in the middle of the producer's next transaction, and commits half of it (KAFKA-17754).
topic: {partitions: 2}
workload:
  kind: transaction
  producers: 1
  transaction-size: 2
  abort-every: 2 # The transaction after a commit is then one that aborts.
steps:
  - {fault: hold-request, request: commit, client: retries, until: next-write}
  - wait: {acked: 20}

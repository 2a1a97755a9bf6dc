version: 1
name: transaction-coordinator-kill
description: The transaction coordinator is killed under commits and aborts, and under an exactly-once pipeline.
cluster:
  config:
    transaction.state.log.num.partitions: 1 # This gives every producer the same coordinator.
topic:
  partitions: 3
cases:
  - name: transactions
    workload: {kind: transaction, producers: 3, rate: 150}
  - name: pipeline
    workload: {kind: pipeline, members: 2, rate: 200}
steps:
  - wait: {acked: 100}
  - fault: kill
    target: transaction-coordinator
    for: 4s
  - wait: {acked: 100}

version: 1
name: forgotten-partition
description: A new coordinator acts on a record that is not yet replicated, and its successor ends the transaction without that partition.
needs-kafka: "4.0"
fixed: [cluster, cluster.config.broker.session.timeout.ms, cluster.config.replica.lag.time.max.ms, cluster.config.transaction.state.log.num.partitions]
cluster:
  brokers: 4
  config: {broker.session.timeout.ms: 3000, replica.lag.time.max.ms: 30000, transaction.state.log.num.partitions: 1}
topic:
  replicas: [[4], [4], [4], [4], [4], [4], [4], [4]] # No fault touches broker-4.
  min-isr: 1
workload:
  kind: transaction
  producers: 1
  rate: 25
  transaction-size: 8 # Each write adds a partition to the transaction.
  abort-every: 2 # Commits and aborts take turns.
  transaction-timeout: 1m
expect: [torn-transaction]
allow: [lost-write, aborted-read]
steps:
  - {fault: reassign, topic: __transaction_state, to: [4]}
  - {fault: reassign, topic: __transaction_state, to: [1, 2, 3]} # The coordinator is broker-1, then broker-2.
  - wait: {healthy: true, acked: 8}
  - {fault: drop-reply, request: commit} # This step only finds the start of a transaction.
  - wait: {acked: 1}
  - {fault: one-way, target: broker-3, from: [broker-1, broker-2]} # It can still confirm what it already has.
  - sleep: 2s # Only broker-1 and broker-2 record that the next partition was added.
  - {fault: kill, target: broker-1}
  - sleep: 6s # Now broker-2 becomes the coordinator, and lets the write through.
  - {fault: kill, target: broker-2}
  - heal: all
  - wait: {healthy: true, acked: 20}

version: 1
name: forgotten-partition
description: A new coordinator acts on a record that is not yet replicated, and its successor ends the transaction without that partition.
needs-kafka: "4.0"
fixed: [cluster, cluster.config.broker.session.timeout.ms, cluster.config.replica.lag.time.max.ms, cluster.config.transaction.state.log.num.partitions]
cluster:
  brokers: 4
  config: {broker.session.timeout.ms: 3000, replica.lag.time.max.ms: 30000, transaction.state.log.num.partitions: 1}
topic:
  replicas: [[4], [4], [4], [4], [4], [4], [4], [4]] # where no fault falls
  min-isr: 1
workload:
  kind: transaction
  producers: 1
  rate: 25
  transaction-size: 8 # each write adds a partition to the transaction
  abort-every: 2 # so the next transaction always ends the other way
  transaction-timeout: 1m
expect: [torn-transaction]
allow: [lost-write, aborted-read]
steps:
  - {fault: reassign, topic: __transaction_state, to: [4]}
  - {fault: reassign, topic: __transaction_state, to: [1, 2, 3]} # so broker-1 coordinates, and broker-2 is next
  - wait: {healthy: true, acked: 8}
  - {fault: drop-reply, request: commit} # only to find the start of a transaction
  - wait: {acked: 1}
  - {fault: one-way, target: broker-3, from: [broker-1, broker-2]} # it can still confirm what it already has
  - sleep: 2s # the next partition is added on broker-1 and broker-2 alone
  - {fault: kill, target: broker-1}
  - sleep: 6s # broker-2 takes over, and lets the write through
  - {fault: kill, target: broker-2}
  - heal: all
  - wait: {healthy: true, acked: 20}

version: 1
name: kafka-16692
description: In the middle of an upgrade, a new leader asks an old coordinator in a way that it cannot read, so no transaction starts (KAFKA-16692).
fixed: [cluster, cluster.config.transaction.state.log.num.partitions, cluster.config.transaction.state.log.min.isr]
kafka: 3.5.2
upgrade-to: 3.9.2
cluster:
  config: {transaction.state.log.num.partitions: 1, transaction.state.log.min.isr: 1}
workload: {kind: transaction, producers: 1}
steps:
  - {fault: reassign, topic: __transaction_state, to: [2]}
  - {fault: upgrade, brokers: 1}
  - fault: elect # The upgraded broker is the preferred leader.
  - {wait: {acked: 100}, at-most: 6s, timeout: 6s}
  - fault: upgrade

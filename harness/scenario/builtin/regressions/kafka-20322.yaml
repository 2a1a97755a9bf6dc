version: 1
name: kafka-20322
description: In the middle of an upgrade, a new coordinator sends markers that old brokers cannot read, so no transaction ends (KAFKA-20322).
fixed: [cluster, cluster.config.transaction.state.log.num.partitions, cluster.config.transaction.state.log.min.isr]
kafka: 4.1.1
upgrade-to: 4.4.0
cluster:
  config: {transaction.state.log.num.partitions: 1, transaction.state.log.min.isr: 1}
workload: {kind: transaction, producers: 1}
steps:
  - {fault: reassign, topic: __transaction_state, to: [2]}
  - {fault: upgrade, brokers: 1} # The workload's partition moves to an old broker, and stays there.
  - {fault: reassign, topic: __transaction_state, to: [1]}
  - {wait: {acked: 100}, at-most: 6s, timeout: 6s}
  - fault: upgrade

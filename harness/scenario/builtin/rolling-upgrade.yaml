version: 1
name: rolling-upgrade
description: A rolling upgrade under groups and transactions, with a kill half way, a rollback, a second roll, and finalizing.
fixed: [topic.replication]
kafka: 3.9.2
upgrade-to: 4.4.0
topic:
  partitions: 3
cases:
  - name: group
    workload: {kind: group, members: 2, rate: 100}
  - name: transactions
    workload: {kind: transaction, producers: 2, rate: 50}
steps:
  - fault: upgrade # the controllers, and one broker
    brokers: 1
  - {fault: kill, target: leader}
  - wait: {new-leader: true}
  - heal: all
  - wait: {healthy: true}
  - fault: upgrade
  - fault: rollback
  - fault: upgrade
  - fault: finalize
  - wait: {healthy: true, acked: 20}
  - {fault: kill, target: leader}
  - wait: {new-leader: true}
  - heal: all

version: 1
name: rolling-upgrade
description: Under groups and transactions, the cluster is upgraded with a kill half way, rolled back, upgraded again and finalized.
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
  - fault: upgrade # This upgrades the controllers and one broker.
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

version: 1
name: log-dir-move
description: Replicas move between log directories under load, and the leader is then killed.
fixed: [cluster.log-dirs, topic.replication]
cluster:
  log-dirs: 2
workload:
  rate: 2000
steps:
  - wait: {acked: 2000}
  - fault: move-replica
    target: replicas
  - wait: {acked: 500}
  - fault: move-replica
    target: leader
  - fault: kill
    target: leader
  - wait: {new-leader: true}
  - wait: {acked: 500}
  - heal: all

version: 1
name: zookeeper-rollback
description: A migration to KRaft is rolled back from dual-write, and ZooKeeper must have all that happened meanwhile.
fixed: [cluster, topic.replication]
cluster:
  zookeeper: true
  security: sasl-plaintext
  acls: true
topic:
  partitions: 3
workload:
  rate: 100
steps:
  - {fault: migrate, to: dual-write}
  - {fault: kill, target: leader}
  - wait: {new-leader: true}
  - heal: all
  - wait: {healthy: true, acked: 20}
  - {fault: migrate, to: zookeeper}
  - {fault: kill, target: leader}
  - wait: {new-leader: true}
  - heal: all

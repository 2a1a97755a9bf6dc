version: 1
name: zookeeper-migration
description: The cluster migrates from ZooKeeper to KRaft under load, with a fault in each phase. With --to, it is then upgraded.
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
  - {fault: kill, target: leader}
  - wait: {new-leader: true}
  - heal: all
  - wait: {healthy: true, acked: 20}
  - {fault: migrate, to: dual-write}
  - {fault: kill, target: [controller, zookeeper], for: 1s}
  - wait: {healthy: true, acked: 20}
  - {fault: migrate, to: kraft-brokers}
  - {fault: partition, target: leader}
  - wait: {new-leader: true}
  - heal: all
  - wait: {healthy: true, acked: 20}
  - {fault: migrate, to: kraft}
  - {fault: kill, target: leader}
  - wait: {new-leader: true}
  - heal: all
  - wait: {healthy: true, acked: 20}
  - {fault: upgrade, optional: true}
  - {fault: finalize, optional: true}

version: 1
name: reassign-under-load
description: A partition moves to another leader and another broker, and the topic grows, under load.
fixed: [cluster.min-size, topic.replication]
cluster:
  brokers: 4
steps:
  - wait: {acked: 300}
  - fault: reassign
    to: [4, 2, 3]
  - wait: {acked: 100}
  - fault: add-partitions
    count: 2
  - sleep: 2500ms # The clients need this long to learn of the new partitions.

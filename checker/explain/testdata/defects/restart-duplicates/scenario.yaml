version: 1
name: restart-duplicates
description: A leader restarts with several batches unacknowledged, and an idempotent producer writes them twice.
fixed: [cluster, topic.replication, topic.min-isr, workload.acks, workload.idempotence, workload.linger]
workload:
  outstanding: 1000
expect: [duplicate]
allow: [reorder]
steps:
  - fault: kill
    target: followers
  - wait: {isr: 1}
  - fault: bounce
    target: leader
  - wait: {up: bounce, offline: false}
  - heal: all

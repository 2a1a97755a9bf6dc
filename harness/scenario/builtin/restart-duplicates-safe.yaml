version: 1
name: restart-duplicates-safe
description: A leader restarts with only one write outstanding, and recognises the retry of it.
fixed: [cluster, topic.replication, topic.min-isr, workload.acks, workload.idempotence, workload.linger]
workload:
  outstanding: 1
steps:
  - fault: kill
    target: followers
  - wait: {isr: 1}
  - fault: bounce
    target: leader
  - wait: {up: bounce, offline: false}
  - heal: all

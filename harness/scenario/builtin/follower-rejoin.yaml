version: 1
name: follower-rejoin
description: A deposed leader has records that nobody else has. It truncates them by leader epoch, and the replicas end equal.
fixed: [topic.replication, workload.acks]
steps:
  - fault: partition
    name: old-leader
    target: leader
  - wait: {on: old-leader, above-high-watermark: 1}
  - wait: {new-leader: true}
  - wait: {acked: 100}
  - heal: all
  - wait: {on: old-leader, logged: Truncating to offset}

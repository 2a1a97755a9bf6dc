version: 1
name: leader-kill
description: The leader is killed under load, and comes back after another has taken over.
topic:
  partitions: 3
  min-isr: 2
workload:
  acks: all
steps:
  - fault: kill
    target: leader
  - wait: {new-leader: true}
  - wait: {acked: 200}
  - heal: all

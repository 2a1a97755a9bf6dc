version: 1
name: disk-stall
description: The leader's disk freezes. It keeps its heartbeat, so nothing fails over.
topic:
  partitions: 1
  min-isr: 2
workload:
  acks: all
steps:
  - fault: disk-stall
    target: leader
    for: 5s

version: 1
name: iptables-drop
description: Inbound TCP to the leader's port 9092 is dropped. It keeps its heartbeat, so nothing fails over.
topic:
  partitions: 1
  min-isr: 2
workload:
  acks: all
steps:
  - fault: drop
    target: leader
    port: 9092
    direction: in
    for: 5s

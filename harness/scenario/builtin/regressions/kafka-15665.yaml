version: 1
name: kafka-15665
description: A reassignment completes while a replica is down, and leaves too few in sync for any write (KAFKA-15665).
fixed: [cluster, topic.replication, topic.min-isr, workload.acks]
cluster: {brokers: 4}
topic: {replication: 3, min-isr: 2}
steps:
  - {fault: stop, target: broker-3}
  - wait: {isr: 2}
  - {fault: reassign, to: [3, 4], until: started}
  - wait: {in-isr: broker-4}
  - sleep: 1s
  - {wait: {acked: 100}, at-most: 4s, timeout: 4s}
  - heal: all

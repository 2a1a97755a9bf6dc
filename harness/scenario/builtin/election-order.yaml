version: 1
name: election-order
description: The first in-sync replica in the assignment is elected, not the one with the longest log.
fixed: [cluster.min-size, topic.replication, topic.min-isr, workload.acks, cluster.config.replica.lag.time.max.ms]
cluster:
  config:
    replica.lag.time.max.ms: 30000 # The follower that lags must stay in the ISR.
steps:
  - fault: partition
    target: broker-2
    from: leader
  - wait: {on: broker-3, log-longer-than: broker-2}
  - sleep: 200ms
  - assert: {isr: 3, on: broker-3, log-longer-than: broker-2}
  - fault: kill
    target: leader
  - wait: {new-leader: true}
  - assert: {leader: broker-2}
  - wait: {on: broker-3, logged: Truncating to offset}
  - heal: all

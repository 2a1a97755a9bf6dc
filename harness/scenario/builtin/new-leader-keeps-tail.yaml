version: 1
name: new-leader-keeps-tail
description: A new leader keeps the records above its high watermark.
fixed: [cluster.min-size, topic.replication, topic.min-isr, workload.acks, cluster.config.replica.lag.time.max.ms]
cluster:
  config:
    replica.lag.time.max.ms: 30000 # The follower that lags must stay in the ISR.
steps:
  - fault: partition
    target: broker-3
    from: leader
  - sleep: 500ms
  - assert: {on: broker-2, above-high-watermark: 1}
  - fault: kill
    target: leader
  - wait: {new-leader: true}
  - wait: {acked: 10}
  - assert: {leader: broker-2, kept-tail: true}
  - heal: all

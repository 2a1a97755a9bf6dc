version: 1
name: follower-eviction
description: A lagging follower is evicted after replica.lag.time.max.ms, and rejoins as soon as it has caught up.
fixed: [cluster.min-size, topic.replication, cluster.config.replica.lag.time.max.ms]
cluster:
  config:
    replica.lag.time.max.ms: 6000
steps:
  - fault: cut-link
    target: broker-3
    link: replication
    reject: true
  - wait: {out-of-isr: broker-3}
    at-least: 5500ms
    at-most: 10s # The leader checks its followers at intervals of half the lag time.
  - heal: all
  - wait: {in-isr: broker-3}
    at-most: 3s

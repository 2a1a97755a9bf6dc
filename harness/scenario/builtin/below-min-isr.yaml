version: 1
name: below-min-isr
description: Both followers stop. Writes are refused with NOT_ENOUGH_REPLICAS, and resume when one is back.
fixed: [cluster.min-size, topic.replication, topic.min-isr, workload.acks, workload.retries]
workload:
  retries: 0 # Without retries, a refusal is final.
steps:
  - fault: stop
    target: followers
  - wait: {error: NOT_ENOUGH_REPLICAS, refused: 100}
  - heal: all

version: 1
name: high-watermark
description: Below min ISR the high watermark stops. acks=1 writes are still acknowledged, and consumers see none of them.
fixed: [cluster.min-size, topic.replication, topic.min-isr, workload.acks]
needs-kafka: "3.7"
workload:
  acks: 1
steps:
  - fault: stop
    target: followers
  - wait: {isr: 1}
  - wait: {acked: 200}
  - assert: {high-watermark: frozen, above-high-watermark: 100, read-above-high-watermark: false}
    for: 1s
  - heal: all
  - wait: {high-watermark: moving}

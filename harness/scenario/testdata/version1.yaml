# A sample of format version 1, which every later release must read as it stands.
version: 1
name: sample
description: Most keys of the format.
needs-kafka: "4.0"
patience: 45s
cluster:
  brokers: 4
  controllers: 3
  combined: true
  racks: [a, a, b, b]
  timers: default
  jvm: stock
  config: {replica.lag.time.max.ms: 5000}
  features: {transaction.version: 2}
topic:
  replicas: [[1, 2, 3], [4, 3, 2]]
  min-isr: 2
  config: {flush.messages: 1}
workload:
  kind: group
  rate: 100
  size: 512
  linger: 5ms
  compression: zstd
allow: [duplicate]
cases:
  - name: weak
    workload: {acks: 1, retries: 3}
    topic: {config: {segment.ms: 60000}}
    expect: [lost-write]
  - name: strong
steps:
  - {fault: partition, name: cut, target: "leader:1", from: [broker-2, broker-3]}
  - wait: {partition: 1, out-of-isr: broker-2}
    timeout: 20s
    at-most: 15s
  - {fault: drop, target: cut, port: 9092, direction: both, reject: true, for: 2s}
  - assert: {offline: false}
    for: 1s
  - sleep: 500ms
  - heal: cut

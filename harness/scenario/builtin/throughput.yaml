version: 1
name: throughput
description: One producer writes as fast as it can, with no fault. `ackproof compare` measures throughput with this.
workload:
  producers: 1
  consumers: 0
  rate: 0
steps:
  - sleep: 3s

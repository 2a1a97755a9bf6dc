version: 1
name: retry-duplicates
description: A reply is lost, and a producer without idempotence writes its batch again.
fixed: [workload.acks, workload.idempotence, workload.retries]
workload:
  acks: all
  idempotence: false
expect: [duplicate]
allow: [reorder, realtime-order]
steps:
  - fault: drop-reply
    request: produce
  - wait: {acked: 100}

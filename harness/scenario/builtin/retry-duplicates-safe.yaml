version: 1
name: retry-duplicates-safe
description: A reply is lost. With idempotence, the broker recognises the retry and stores the batch once.
workload:
  acks: all
  idempotence: true
steps:
  - fault: drop-reply
    request: produce
  - wait: {acked: 100}

version: 1
name: power-loss-all-safe
description: With flush.messages=1, each write is on disk before it is acknowledged.
topic:
  config:
    flush.messages: 1
steps:
  - wait: {acked: 300}
  - fault: power-loss
    target: replicas
  - heal: all

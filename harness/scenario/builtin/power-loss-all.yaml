version: 1
name: power-loss-all
description: Every replica loses power at once. acks=all means replicated, not written to disk.
fixed: [topic.config.flush.messages]
topic:
  config:
    flush.messages: 9223372036854775807 # This is Kafka's default, which never forces a flush.
expect: [lost-write]
allow: [vanished-read, offset-conflict, poll-rewind, poll-skip, duplicate, reorder, realtime-order]
steps:
  - wait: {acked: 300}
  - fault: power-loss
    target: replicas
  - heal: all

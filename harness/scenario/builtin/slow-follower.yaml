version: 1
name: slow-follower
description: One follower's packets are delayed, and acks=all waits for it.
fixed: [topic.replication]
steps:
  - fault: delay
    target: follower
    by: 200ms
    jitter: 100ms
    for: 4s

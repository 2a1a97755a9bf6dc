version: 1
name: min-isr1-disk-loss
description: With min ISR 1, the last replica acknowledges acks=all writes alone, and then loses its disk.
fixed: [topic.replication, topic.min-isr, workload.acks]
topic:
  min-isr: 1
expect: [lost-write]
allow: [vanished-read, offset-conflict, poll-rewind, poll-skip, duplicate, reorder, realtime-order]
steps:
  - fault: stop
    target: followers
  - wait: {isr: 1}
  - sleep: 1s # Any write that the leader accepts now has no other copy.
  - fault: wipe
    target: leader
  - heal: all

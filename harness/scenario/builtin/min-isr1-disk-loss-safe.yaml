version: 1
name: min-isr1-disk-loss-safe
description: With min ISR 2, a lone replica acknowledges nothing, and a follower that has the data is elected.
fixed: [topic.replication]
needs-kafka: "4.1"
topic:
  min-isr: 2
steps:
  - fault: stop
    target: followers
  - wait: {isr: 1}
  - sleep: 1s # Any write that the leader accepts now has no other copy.
  - fault: wipe
    target: leader
  - heal: all

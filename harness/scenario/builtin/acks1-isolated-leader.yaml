version: 1
name: acks1-isolated-leader
description: A deposed leader goes on acknowledging acks=1 writes, and truncates them when it rejoins.
fixed: [topic.replication, workload.acks]
workload:
  acks: 1
expect: [lost-write, offset-conflict]
allow: [duplicate, reorder, realtime-order]
steps:
  - fault: partition # This cuts it off from the other brokers and the controller.
    target: leader
  - wait: {new-leader: true}
  - heal: all

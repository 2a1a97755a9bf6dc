version: 1
name: acks1-isolated-leader-safe
description: With acks=all, a deposed leader cannot acknowledge anything.
fixed: [topic.replication]
workload:
  acks: all
steps:
  - fault: partition # This cuts it off from the other brokers and the controller.
    target: leader
  - wait: {new-leader: true}
  - heal: all

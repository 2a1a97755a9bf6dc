version: 1
name: leader-isolate
description: The leader is cut off from its peers while clients still reach it.
topic:
  partitions: 1
  min-isr: 2
workload:
  acks: all
steps:
  - fault: partition # This cuts it off from the other brokers and the controller.
    target: leader
  - wait: {new-leader: true}
  - heal: all

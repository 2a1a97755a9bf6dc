version: 1
name: demo
description: The leader is cut off from its peers while clients still reach it, under acks=1 and under acks=all.
fixed: [topic.replication, topic.min-isr, workload.acks]
topic:
  min-isr: 2
cases:
  - name: acks-1 # This case is a control, so it must lose writes.
    workload: {acks: 1}
    expect: [lost-write]
    allow: [offset-conflict, duplicate, reorder, realtime-order]
  - name: acks-all
    workload: {acks: all}
steps:
  - fault: partition # This cuts it off from the other brokers and the controller.
    target: leader
  - wait: {new-leader: true}
  - heal: all

version: 1
name: create-topic-failover
description: A topic is created while the active controller and a leader are failing over.
fixed: [cluster.min-size]
cluster:
  controllers: 3
steps:
  - fault: kill
    target: [controller, leader]
  - wait: {can-create-topic: true}
  - wait: {new-leader: true}
  - heal: all

version: 1
name: controller-kill
description: The active controller is killed. Another takes over, and clients notice nothing.
fixed: [cluster.min-size]
cluster:
  controllers: 3
steps:
  - fault: kill
    target: controller
  - wait: {new-controller: true}
  - wait: {acked: 100}
  - heal: all

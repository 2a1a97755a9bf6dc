version: 1
name: zookeeper-isolate
description: A leader is cut off from ZooKeeper alone. Then the controller is killed, and one ZooKeeper server.
fixed: [cluster.min-size, topic.replication]
cluster:
  zookeeper: true
  controllers: 3
steps:
  - fault: partition
    target: leader
    from: zookeeper
  - wait: {new-leader: true}
  - wait: {acked: 100}
  - heal: all
  - wait: {healthy: true}
  - fault: kill
    target: controller
  - wait: {new-controller: true}
  - heal: all
  - fault: kill
    target: zookeeper-1
  - wait: {acked: 100}
  - heal: all

apiVersion: kafka.strimzi.io/v1
kind: Kafka
metadata: {name: shop}
spec:
  kafka:
    version: 4.2.0
    rack: {topologyKey: zone}
    config:
      min.insync.replicas: 2
      default.replication.factor: "3"
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaNodePool
metadata: {name: both, labels: {strimzi.io/cluster: shop}}
spec: {replicas: 3, roles: [controller, broker]}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaNodePool
metadata: {name: more, labels: {strimzi.io/cluster: shop}}
spec: {replicas: 2, roles: [broker]}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: orders, labels: {strimzi.io/cluster: shop}}
spec:
  topicName: Orders_v2
  partitions: 12
  replicas: 3
  config:
    retention.ms: 604800000
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata: {name: till}

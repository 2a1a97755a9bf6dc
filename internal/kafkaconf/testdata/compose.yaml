x-node: &node
  image: apache/kafka:${TEST_TAG:-4.1.1}
x-common: &common
  KAFKA_CONTROLLER_QUORUM_VOTERS: 9@quorum:9093
  KAFKA_MIN_INSYNC_REPLICAS: ${TEST_MIN_ISR:-2}
  KAFKA_DEFAULT_REPLICATION_FACTOR: 3
  KAFKA_HEAP_OPTS: -Xmx1g
x-broker: &broker
  KAFKA_PROCESS_ROLES: broker
  KAFKA_DEFAULT_REPLICATION_FACTOR: 2

services:
  quorum:
    <<: *node
    environment:
      - KAFKA_NODE_ID=9
      - KAFKA_PROCESS_ROLES=controller
      - KAFKA_UNCLEAN_LEADER_ELECTION_ENABLE=False
      - KAFKA_NUM_PARTITIONS=${TEST_UNSET}
  east:
    <<: *node
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_BROKER_RACK: east
      <<: [*broker, *common]
  west:
    <<: *node
    environment:
      <<: [*broker, *common]
      KAFKA_NODE_ID: 2
      KAFKA_BROKER_RACK: west
      KAFKA_MIN_INSYNC_REPLICAS: "1"
  spare:
    <<: *node
    profiles: [spare]
    environment: *broker
  create-topics:
    <<: *node
    command: [kafka-topics.sh, --create]
    environment: *common
  console:
    image: example/kafka-ui
    environment:
      KAFKA_CLUSTERS_0_BOOTSTRAPSERVERS: east:9092

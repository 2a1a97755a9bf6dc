time: "2026-01-05T09:00:00Z"
cluster-id: c2FtcGxlLWNsdXN0ZXItMQ
addresses:
  11: kafka-1.example:9093
  12: kafka-2.example:9093
  13: kafka-3.example:9093
settings:
  11:
    log.dirs: /var/lib/kafka
partitions:
  audit:
    - leader: 11
      isr: [11, 12, 13]
  orders:
    - leader: 12
      isr: [12, 13, 11]
    - leader: 13
      isr: [13, 11, 12]

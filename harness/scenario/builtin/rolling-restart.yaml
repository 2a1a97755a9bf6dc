version: 1
name: rolling-restart
description: Each broker is stopped gracefully and started again, with a full ISR in between.
topic:
  partitions: 3
steps:
  - fault: rolling-restart
    target: brokers

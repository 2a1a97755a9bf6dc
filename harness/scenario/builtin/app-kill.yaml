version: 1
name: app-kill
description: Your application, given after --, is killed twice while it works, and started again.
topic:
  partitions: 3
steps:
  - wait: {acked: 300}
  - fault: app-kill
    for: 1s
  - wait: {healthy: true, acked: 300}
  - sleep: 2s
  - fault: app-kill
    for: 1s

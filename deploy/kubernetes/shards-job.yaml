# Runs the shards of a suite or of a search, each in a pod with a lab of its own. One more pod, with index 0,
# merges their reports. The Job is complete only if that verdict is a pass. docs/kubernetes.md says what to change.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ackproof-results
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Gi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: ackproof-shards
spec:
  completionMode: Indexed
  completions: 3 # This is SHARDS plus one.
  parallelism: 3 # This must be at least 2, since the first pod only waits.
  backoffLimitPerIndex: 0 # A verdict is never retried, and one shard's end does not stop the others.
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: ackproof
          image: ackproof.localhost/ackproof:local
          args: [run, --suite, nightly] # A search would be [explore, --budget, 30m].
          env:
            - {name: SHARDS, value: "2"}
            - {name: MERGE_AFTER_SECONDS, value: "7200"} # A shard that has not ended by then counts as missing.
            - name: JOB
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/controller-uid']"}}
          command:
            - sh
            - -c
            - |
              results=/results/$JOB
              shard=$JOB_COMPLETION_INDEX
              mkdir -p "$results"
              if [ "$shard" != 0 ]; then
                ackproof "$@" --shard "$shard/$SHARDS" --runtime namespace --kafka-home /opt/kafka \
                  --out "$results/shard-$shard"
                touch "$results/ended-$shard"
                exit 0
              fi
              waited=0
              until [ "$$(ls "$results" | grep -c ^ended-)" -ge "$SHARDS" ] || [ $waited -ge "$MERGE_AFTER_SECONDS" ]; do
                sleep 1
                waited=$$((waited + 1))
              done
              ended=$$(ls "$results" | sed -n "s|^ended-|$results/shard-|p")
              [ -n "$ended" ] || { echo "No shard has ended, so the verdict is inconclusive."; exit 4; }
              exec ackproof report $ended --out "$results/merged"
            - shard
          resources:
            requests: {cpu: "2", memory: 3Gi}
          securityContext: # A lab makes namespaces, mounts, links and firewall rules inside the pod.
            capabilities: {add: [SYS_ADMIN, NET_ADMIN]}
            seccompProfile: {type: Unconfined}
            appArmorProfile: {type: Unconfined}
          volumeMounts:
            - {name: results, mountPath: /results}
      volumes:
        - {name: results, persistentVolumeClaim: {claimName: ackproof-results}}

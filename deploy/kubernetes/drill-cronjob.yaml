# Runs the drill once a month, from inside the cluster. docs/kubernetes.md says what to change.
# Apply it in Kafka's namespace, together with the Role that `ackproof drill --plan` prints.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ackproof-drill
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ackproof-drill
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ackproof-drill}
subjects:
  - {kind: ServiceAccount, name: ackproof-drill}
---
# The drill has no default context, so this names the pod's own login as one.
apiVersion: v1
kind: ConfigMap
metadata:
  name: ackproof-kubeconfig
data:
  config: |
    apiVersion: v1
    kind: Config
    contexts:
      - name: in-cluster
        context: {cluster: in-cluster, user: service-account}
    clusters:
      - name: in-cluster
        cluster:
          server: https://kubernetes.default.svc
          certificate-authority: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
    users:
      - name: service-account
        user: {tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ackproof-drills
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: ackproof-drill
spec:
  schedule: "0 9 1 * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 3600 # A drill that was missed must not start at an hour that nobody expects.
  jobTemplate:
    spec:
      backoffLimit: 0 # A verdict is never retried.
      template:
        spec:
          serviceAccountName: ackproof-drill
          restartPolicy: Never
          terminationGracePeriodSeconds: 600 # On SIGTERM the drill undoes its fault and deletes its topic.
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            fsGroup: 10001
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: drill
              image: ackproof.localhost/ackproof:local
              args:
                - drill
                - --kube-context=in-cluster
                - --namespace=$(NAMESPACE)
                - --selector=app=kafka
                - --bootstrap=kafka:9092
                - --confirm-cluster-id=CLUSTER_ID
                - --steps=preferred-election,lost-reply,graceful-stop,controller-stop
                - --operator=the monthly CronJob
                - --out=/drills/$(POD)
              env:
                - {name: KUBECONFIG, value: /kubeconfig/config}
                - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
                - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
              resources:
                requests: {cpu: 250m, memory: 256Mi}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: kubeconfig, mountPath: /kubeconfig}
                - {name: drills, mountPath: /drills}
          volumes:
            - {name: kubeconfig, configMap: {name: ackproof-kubeconfig}}
            - {name: drills, persistentVolumeClaim: {claimName: ackproof-drills}}

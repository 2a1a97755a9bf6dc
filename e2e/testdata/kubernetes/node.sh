#!/usr/bin/env bash
# Runs a one-node Kubernetes until it is killed, and prints "ready" once it takes pods. The test starts it in new
# network, mount, PID and UTS namespaces, so that it reaches nothing and leaves nothing but its cgroup.
# Usage: node.sh TOOLS CGROUP IMAGE..., in an empty folder. The first image is that of the pods' sandboxes.
set -euo pipefail
tools=$1 cgroup=$2
shift 2
state=$PWD address=10.79.0.1 pods=10.79.0.0/24 services=10.80.0.0/24
export PATH=$tools/bin:$PATH KUBECONFIG=$state/admin.conf KUBECACHEDIR=$state/cache
unset {http,https}_proxy {HTTP,HTTPS}_PROXY

background() { "$@" >"$state/$1.log" 2>&1 & }

await() {
	for _ in {1..600}; do
		"$@" >/dev/null 2>&1 && return
		sleep 0.2
	done
	echo "gave up on: $*"
	tail -n 20 "$state"/*.log
	exit 1
}

isolate() {
	hostname node
	mount --make-rshared /
	mount -t proc proc /proc
	mkdir lib sys
	mount --bind lib /var/lib
	mount -t tmpfs tmpfs /run
	mount -t tmpfs tmpfs /var/log
	mount -t sysfs sysfs sys
	mount --bind sys/class/net /sys/class/net
	# The kubelet would change these for the whole machine, so it gets files that have its values already.
	for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
		kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
		copy=$(mktemp -p "$state")
		echo "${setting#*=}" >"$copy"
		mount --bind "$copy" "/proc/sys/${setting%=*}"
	done

	ip link set lo up
	ip link add cni0 address 02:00:00:00:00:01 up type bridge
	ip address add "$address/24" dev cni0
	ip route add "$services" dev cni0
	echo 1 >/proc/sys/net/ipv4/ip_forward
}

start_runtime() {
	mkdir cni
	cat >cni/pods.conf <<-END
		{"cniVersion": "1.0.0", "name": "pods", "type": "bridge", "bridge": "cni0", "isGateway": true, "hairpinMode": true,
		 "ipam": {"type": "host-local", "subnet": "$pods", "routes": [{"dst": "$services"}]}}
	END
	cat >containerd.toml <<-END
		version = 2
		disabled_plugins = ["io.containerd.internal.v1.opt"]
		[plugins."io.containerd.grpc.v1.cri"]
		sandbox_image = "ackproof.localhost/pause:local"
		restrict_oom_score_adj = true
		cni = {bin_dir = "$tools/cni", conf_dir = "$state/cni"}
	END
	background containerd --config containerd.toml
	await ctr version
	for image in "$@"; do ctr --namespace k8s.io images import "$image" >/dev/null; done
}

# One key and one token serve every component.
start_api() {
	openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out ca.pem -days 1 -subj /CN=kubernetes \
		-addext "subjectAltName=IP:$address,IP:10.80.0.1,DNS:kubernetes.default.svc" 2>/dev/null
	token=$(openssl rand -hex 16)
	echo "$token,admin,admin,system:masters" >tokens.csv
	cat >admin.conf <<-END
		apiVersion: v1
		kind: Config
		current-context: admin
		contexts: [{name: admin, context: {cluster: test, user: admin}}]
		clusters: [{name: test, cluster: {server: "https://$address:6443", certificate-authority: $state/ca.pem}}]
		users: [{name: admin, user: {token: "$token"}}]
	END
	background etcd --data-dir /run/etcd
	background kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address "$address" \
		--service-cluster-ip-range "$services" --tls-cert-file ca.pem --tls-private-key-file key.pem \
		--token-auth-file tokens.csv --authorization-mode RBAC --kubelet-preferred-address-types InternalIP \
		--service-account-key-file key.pem --service-account-signing-key-file key.pem --service-account-issuer test
}

start_components() {
	cat >kubelet.yaml <<-END
		apiVersion: kubelet.config.k8s.io/v1beta1
		kind: KubeletConfiguration
		containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
		cgroupRoot: /$cgroup
		failSwapOn: false
		volumePluginDir: $state/flex
		# The test machine's disk may be nearly full, which must cost neither pods nor images.
		evictionHard: {memory.available: 100Mi}
		imageGCHighThresholdPercent: 100
		authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
		authorization: {mode: AlwaysAllow}
		resolvConf: ""
		clusterDNS: [$address]
		clusterDomain: cluster.local
	END
	printf '%s\n' 'cluster.local {' 'kubernetes {' "kubeconfig $KUBECONFIG admin" 'ttl 0' '}' '}' >Corefile
	echo "nameserver $address" >resolv.conf

	local login=(--kubeconfig "$KUBECONFIG") alone=(--leader-elect=false --secure-port 0)
	background kube-controller-manager "${login[@]}" "${alone[@]}" --service-account-private-key-file key.pem \
		--root-ca-file ca.pem --flex-volume-plugin-dir flex --pvclaimbinder-sync-period 1s
	background kube-scheduler "${login[@]}" "${alone[@]}"
	background kubelet "${login[@]}" --config kubelet.yaml --node-ip "$address"
	background kube-proxy "${login[@]}" --cluster-cidr "$pods" --conntrack-max-per-core 0
	background coredns
}

isolate
start_api
start_runtime "$@"
await kubectl get --raw /readyz
start_components
await kubectl wait node/node --for condition=Ready --timeout 0
await kubectl get serviceaccount default
echo ready
wait

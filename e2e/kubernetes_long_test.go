//go:build linux && nightly

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

var everyStep = []string{"--steps", "all", "--hold", "12s,controller-kill=8s,hard-kill=8s,isolation=12s"}

func TestLongDrillOnKubernetes(t *testing.T) {
	s := newKubernetes(t).startKafka(t, statefulSet{Name: "kafka", Nodes: 3})
	s.addDrillLogin(t)
	t.Run("refusals", s.testRefusals)
	t.Run("every step", func(t *testing.T) {
		t.Log(s.grant(t, everyStep...))
		wantFaults(t, s.run(t, everyStep...), 8)
	})
	t.Run("killed in a fault", s.testKilledInAFault)
	t.Run("with its helper killed", s.testHelperKilled)
	t.Run("from the CronJob", s.testCronJob)
}

// No signal can kill this Kafka, and its clients must follow each new pod to a new address.
func TestLongDrillOnPodsThatRunKafkaAsPID1(t *testing.T) {
	s := newKubernetes(t).startKafka(t, statefulSet{Name: "kafka", Nodes: 3, AsPID1: true, AdvertisesIP: true})
	s.addDrillLogin(t)
	steps := []string{"--steps", "graceful-stop,controller-kill,hard-kill", "--hold", "controller-kill=8s,hard-kill=8s"}
	s.grant(t, steps...)
	r := wantFaults(t, s.run(t, steps...), 3)
	// A broker that had handed over its partitions would be replaced sooner than its session of 4 s can end.
	if crash := wantCheckpoint(t, r, "hard-kill", "partition-unavailable", "pass", "over-budget"); crash.Seconds < 3 {
		t.Errorf("got %+v", crash)
	}
}

// fingerprint changes when a pod is replaced, restarts or gets an ephemeral container, or when Kafka gets a topic.
func (s statefulSet) fingerprint(t testing.TB) string {
	const pods = "{range .items[*]}{.metadata.uid} {..restartCount} {.spec.ephemeralContainers[*].name};{end}"
	return s.k.kubectl(t, "get", "pods", "--selector=app="+s.Name, "--output=jsonpath="+pods) +
		s.k.kubectl(t, "exec", s.Name+"-0", "--", "sh", "-c", "ls /data/kafka | grep ackproof || true")
}

func (s statefulSet) wantRefused(t *testing.T, why string, p func() *process) {
	t.Helper()
	before := s.fingerprint(t)
	output := strings.Join(strings.Fields(p().wantExit(5).stderr.String()), " ")
	if !strings.Contains(output, why) || !strings.Contains(output, "nothing was touched") {
		t.Errorf("no %q in: %s", why, output)
	}
	if after := s.fingerprint(t); after != before {
		t.Errorf("%s: the pods went from %s to %s", why, before, after)
	}
}

func (s statefulSet) testRefusals(t *testing.T) {
	k := s.k
	asAdmin := func(s statefulSet, args ...string) func() *process {
		flags := []string{"--confirm-cluster-id", s.ClusterID(), "--allow-blackout", "--out", t.TempDir()}
		return func() *process { return s.drill(t, "admin", append(flags, args...)...) }
	}

	// Each rule of the Role is needed, and its lack is found before any fault.
	role := s.grant(t, everyStep...)
	rules := strings.Split(role, "  - apiGroups")
	for _, rule := range rules[2:] { // Without the first, which lists the pods, there is no cluster to refuse.
		k.apply(t, strings.Replace(role, "  - apiGroups"+rule, "", 1))
		s.wantRefused(t, "orbidden", func() *process {
			return s.run(t, append(everyStep, "--bootstrap", "kafka.default.svc.cluster.local:9092")...)
		})
	}

	k.kubectl(t, "patch", "pdb/kafka", `--patch={"spec":{"maxUnavailable":0}}`)
	k.kubectl(t, "wait", "pdb/kafka", "--for=jsonpath={.status.disruptionsAllowed}=0")
	s.wantRefused(t, "disruption budget", asAdmin(s))
	k.kubectl(t, "patch", "pdb/kafka", `--patch={"spec":{"maxUnavailable":1}}`)

	k.kubectl(t, "label", "namespace/default", "pod-security.kubernetes.io/enforce=baseline")
	s.wantRefused(t, "violates PodSecurity", asAdmin(s))
	k.kubectl(t, "label", "namespace/default", "pod-security.kubernetes.io/enforce-")

	k.kubectl(t, "set", "env", "statefulset/kafka", "CHANGED=yes")
	s.wantRefused(t, "A roll-out of the StatefulSet kafka is in progress", asAdmin(s))
	k.kubectl(t, "rollout", "undo", "statefulset/kafka")

	other := k.startKafka(t, statefulSet{Name: "other", Nodes: 1, NoVolume: true})
	other.wantRefused(t, "other-0 keeps /data/kafka on no persistent volume", asAdmin(other))
	s.wantRefused(t, "other-0 runs a node of another cluster",
		asAdmin(s, "--selector", "tier=data", "--bootstrap", "kafka.default.svc.cluster.local:9092"))
	k.kubectl(t, "delete", "statefulset/other", "--cascade=foreground")
	s.wantRefused(t, "Node 2 was not found",
		asAdmin(s, "--selector", "statefulset.kubernetes.io/pod-name in (kafka-0,kafka-1)"))
}

// startPortDrop returns while the port is blocked. Its function tries to connect to that port.
func (s statefulSet) startPortDrop(t *testing.T, args ...string) (p *process, pod string, connect func() error) {
	s.grant(t, "--steps", "port-drop")
	p = s.run(t, append(args, "--steps", "port-drop")...)
	p.awaitOutput("holding it for")
	pod = regexp.MustCompile(`on (kafka-\d)`).FindStringSubmatch(p.output())[1]
	connect = func() error {
		return s.k.command("busybox", "nc", "-w1", pod+".kafka.default.svc.cluster.local", "9092", "-e", "true").Run()
	}
	if connect() == nil {
		t.Fatal("the port is open during its drop")
	}
	return p, pod, connect
}

func (s statefulSet) testKilledInAFault(t *testing.T) {
	p, _, connect := s.startPortDrop(t)
	killed := time.Now()
	must(t, p.Process.Signal(syscall.SIGKILL))
	eventually(t, 20*time.Second, connect)
	t.Logf("traffic was back after %s", time.Since(killed))
	t.Log(s.drill(t, "drill", "--heal").wantExit(0).output())
}

// The agent and its watchdog die with their container, as they would if it ran out of memory.
func (s statefulSet) testHelperKilled(t *testing.T) {
	p, pod, connect := s.startPortDrop(t, "--hold", "8s")
	helper := s.k.kubectl(t, "get", "pod", pod, "--output=jsonpath={.spec.ephemeralContainers[-1:].name}")
	const killOwnContainer = `for p in /proc/[0-9]*; do
[ "$(readlink $p/ns/mnt)" = "$(readlink /proc/self/ns/mnt)" ] && all="$all ${p#/proc/}"; done; kill -9 $all`
	_ = s.k.command("kubectl", "--context=admin", "exec", pod, "-c", helper, "--", "sh", "-c", killOwnContainer).Run()
	eventually(t, 30*time.Second, connect)
	<-p.exited
	if r := p.result(); r.Cleanup != "verified" {
		t.Errorf("got %+v", r)
	}
}

// addVolume gives a claim a folder of the node, and returns that folder's path outside the node.
func (k *kubernetes) addVolume(t testing.TB, claim, mode string) string {
	const volume = `{"apiVersion":"v1","kind":"PersistentVolume","metadata":{"name":%q},"spec":{"accessModes":[%q],
"capacity":{"storage":"10Gi"},"hostPath":{"path":%q},"claimRef":{"namespace":"default","name":%[1]q}}}`
	dir := t.TempDir()
	must(t, os.Chmod(dir, 0o777))
	k.apply(t, fmt.Sprintf(volume, claim, mode, dir))
	return dir
}

// awaitJob returns Complete or Failed.
func (k *kubernetes) awaitJob(t testing.TB, name string) (outcome string) {
	eventually(t, 10*time.Minute, func() error {
		time.Sleep(time.Second)
		conditions := k.kubectl(t, "get", "job/"+name, "--output=jsonpath={.status.conditions[*].type}")
		if outcome = regexp.MustCompile(`Complete|Failed`).FindString(conditions); outcome == "" {
			return fmt.Errorf("the Job runs on:\n%s", k.kubectl(t, "describe", "pods", "--selector=job-name="+name))
		}
		return nil
	})
	t.Log(k.kubectl(t, "logs", "--selector=job-name="+name, "--tail=25", "--prefix"))
	return outcome
}

func readResult(t testing.TB, pattern string) (r result) {
	must(t, json.Unmarshal([]byte(shell(t, "cat "+pattern)), &r))
	return r
}

func (s statefulSet) testCronJob(t *testing.T) {
	drills := s.k.addVolume(t, "ackproof-drills", "ReadWriteOnce")
	s.awaitReady(t)
	s.grant(t, "--steps", "preferred-election,lost-reply,graceful-stop,controller-stop")
	s.k.kubectl(t, "create", "job", "monthly", "--from=cronjob/ackproof-drill")
	s.k.awaitJob(t, "monthly")
	r := readResult(t, drills+"/*/result.json")
	if (r.Verdict != "pass" && r.Verdict != "over-budget") || len(r.Scenarios[0].Faults) != 4 {
		t.Errorf("got %+v", r)
	}
}

func TestLongShardsOnKubernetes(t *testing.T) {
	k := newKubernetes(t)
	results := k.addVolume(t, "ackproof-results", "ReadWriteMany")
	runJob := func(t *testing.T, args string, oldAndNew ...string) (outcome string, merged result) {
		shell(t, "rm -rf "+results+"/*")
		k.kubectl(t, "delete", "job/ackproof-shards", "--ignore-not-found", "--cascade=foreground")
		// One shard at a time is all that two cores can carry.
		k.apply(t, manifest(t, "shards-job.yaml", append(oldAndNew,
			"[run, --suite, nightly]", args, "parallelism: 3", "parallelism: 2", `cpu: "2"`, `cpu: 500m`)...))
		return k.awaitJob(t, "ackproof-shards"), readResult(t, results+"/*/merged/result.json")
	}

	const twoRuns = "[run, leader-kill, leader-isolate]"
	t.Run("a suite", func(t *testing.T) {
		if outcome, r := runJob(t, twoRuns); outcome != "Complete" || r.Verdict != "pass" || len(r.Scenarios) != 2 {
			t.Errorf("the Job is %s, with %+v", outcome, r)
		}
	})
	t.Run("a missing shard", func(t *testing.T) {
		outcome, r := runJob(t, twoRuns, "completions: 3", "completions: 2", `"7200"`, `"60"`)
		if outcome != "Failed" || r.Verdict != "inconclusive" {
			t.Errorf("the Job is %s, with %+v", outcome, r)
		}
	})
	t.Run("a search", func(t *testing.T) {
		if outcome, r := runJob(t, "[explore, --budget, 10s, --allow-known]"); len(r.Scenarios) < 2 {
			t.Errorf("the Job is %s, with %+v", outcome, r)
		}
	})
}

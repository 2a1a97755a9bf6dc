//go:build linux

package e2e

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
)

type checkpoint struct {
	Name, Step, Verdict, Cause string
	Seconds                    float64
	Records                    int64
}

func wantCheckpoint(t testing.TB, r result, step, name string, verdicts ...string) checkpoint {
	t.Helper()
	i := slices.IndexFunc(r.Checkpoints, func(c checkpoint) bool {
		return c.Name == name && (step == "" || c.Step == step)
	})
	if i < 0 || !slices.Contains(verdicts, r.Checkpoints[i].Verdict) {
		t.Fatalf("%s of %q is not %v in %+v", name, step, verdicts, r.Checkpoints)
	}
	return r.Checkpoints[i]
}

func TestLabDrillFindsThePortDropAndTheDuplicates(t *testing.T) {
	producer := writeFile(t, "producer.properties", "acks=all\nenable.idempotence=false\n")
	p := start(t, ackproof("drill", "--lab", "--json", "--runtime", anyRuntime(t), "--out", t.TempDir(),
		"--config", producer, "--steps", "lost-reply,port-drop,controller-kill",
		"--hold", "4s,controller-kill=6s", "--budget", "port-drop:partition-unavailable=3s")).wantExit(1)
	r := p.result()
	wantCheckpoint(t, r, "", "no-loss", "pass")
	wantCheckpoint(t, r, "", "no-duplicates", "fail")
	switched := wantCheckpoint(t, r, "controller-kill", "controller-switch", "pass", "over-budget")
	if switched.Seconds <= 0 {
		t.Errorf("got %+v", switched)
	}
	drop := wantCheckpoint(t, r, "port-drop", "partition-unavailable", "over-budget")
	if drop.Seconds < 3.5 || !strings.Contains(drop.Cause, "heartbeat") {
		t.Errorf("got %+v", drop)
	}
	must(t, leftovers(t, anyRuntime(t), p.Process.Pid))
}

// drillTarget is an existing cluster with an inventory.
type drillTarget struct {
	*existingCluster
	inventory string
}

func newDrillTarget(t *testing.T, version string, roles ...string) drillTarget {
	e := newExistingCluster(t, version, roles...)
	for _, h := range e.hosts {
		// The drill must leave another's firewall rule alone.
		h.shell(t, "nft 'add table ip foreign; add chain ip foreign in { type filter hook input priority 0; }; "+
			"add rule ip foreign in tcp dport 7777 drop'")
	}
	return drillTarget{e, e.inventory(t)}
}

func (d drillTarget) run(t testing.TB, args ...string) *process {
	flags := []string{
		"--json", "--out", t.TempDir(), "--inventory", d.inventory,
		"--confirm-cluster-id", d.clusterID, "--allow-blackout",
	}
	return d.drill(t, append(flags, args...)...)
}

func (d drillTarget) pids(t testing.TB) (pids []string) {
	for _, h := range d.hosts {
		pids = append(pids, h.kafka(t))
	}
	return pids
}

// wantClean does not trust ackproof: it looks at the topics, and at the processes, files and rules of each host.
func (d drillTarget) wantClean(t testing.TB) {
	t.Helper()
	d.awaitTopic(t, "ackproof-drill", false)
	for _, h := range d.hosts {
		eventually(t, 10*time.Second, func() error {
			const listProcesses = "pgrep -af 'agent --att[a]ched|ackproof watchd[o]g' || true"
			if left := h.shell(t, listProcesses+"; ls -d "+h.dir+"/agent 2>/dev/null || true"); left != "" {
				return errors.New("left on the host: " + left)
			}
			return nil
		})
		if h.hasOurRule(t) || !strings.Contains(h.shell(t, "nft list ruleset"), "dport 7777") {
			t.Errorf("node %d has our rule, or has lost the foreign one", h.id)
		}
	}
}

var targetNode = regexp.MustCompile(`(?:fault: |now )[^\n]*?(?:broker|controller)-(\d+)`)

// awaitTarget waits until the drill holds a fault, or asks for one, and returns its host.
func (d drillTarget) awaitTarget(p *process, prompt string) *sshHost {
	p.awaitOutput(prompt)
	found := targetNode.FindAllStringSubmatch(p.output(), -1)
	id, _ := strconv.Atoi(found[len(found)-1][1])
	return d.hosts[id]
}

func (d drillTarget) awaitRuleGone(t testing.TB, h *sshHost, within time.Duration) {
	t.Helper()
	awaitThat(t, within, "the rule is gone", func() bool { return !h.hasOurRule(t) })
}

func (d drillTarget) heal(t testing.TB) {
	t.Helper()
	d.drill(t, "--heal", "--inventory", d.inventory).wantExit(0)
	d.wantClean(t)
}

func (d drillTarget) wantRefused(t *testing.T, reason string, args ...string) {
	t.Helper()
	before := d.pids(t)
	p := d.run(t, args...).wantExit(5)
	r := p.result()
	reasons := strings.Join(r.Scenarios[0].Reasons, " ")
	if r.Verdict != "refused" || !strings.Contains(reasons, reason) || !slices.Equal(before, d.pids(t)) {
		t.Errorf("want a refusal for %q that touches nothing:\n%s", reason, p.output())
	}
}

func wantNoSecret(t testing.TB, where string, content []byte) {
	t.Helper()
	if bytes.Contains(content, []byte(scramPassword)) || bytes.Contains(content, []byte(storePassword)) {
		t.Errorf("a password is in %s", where)
	}
}

func TestDrillOnAnExistingCluster(t *testing.T) {
	d := newDrillTarget(t, "", "broker,controller", "broker,controller", "broker,controller")
	type part struct {
		name string
		test func(*testing.T)
	}
	parts := []part{
		{"refusals", d.testRefusals},
		{"no client certificate", d.testNoClientCertificate},
		{"through ssh", d.testThroughSSH},
		{"harness killed", d.testHarnessKilled},
	}
	if everyVariant {
		parts = append(parts,
			part{"manual", d.testManual},
			part{"agent killed", d.testAgentKilled},
			part{"silent connection", d.testSilentConnection},
			part{"second broker dies", d.testSecondBrokerDies})
	}
	for _, part := range parts {
		if !t.Run(part.name, part.test) {
			return
		}
	}
}

func (d drillTarget) testRefusals(t *testing.T) {
	plan := d.drill(t, "--plan", "--inventory", d.inventory).wantExit(0).output()
	inPlan := []string{d.clusterID, "orders", "Undo: delete that table", "DescribeConfigs", "--allow-blackout"}
	for _, wanted := range inPlan {
		if !strings.Contains(plan, wanted) {
			t.Errorf("the plan lacks %q:\n%s", wanted, plan)
		}
	}
	d.wantRefused(t, "does not have the ID another", "--confirm-cluster-id", "another")
	d.wantRefused(t, "needs --allow-blackout", "--allow-blackout=false")

	listed, err := os.ReadFile(d.inventory)
	must(t, err)
	first := " " + d.hosts[0].address
	second := " " + d.hosts[1].address
	swapped := strings.NewReplacer(first, second, second, first).Replace(string(listed))
	d.wantRefused(t, "does not lead to broker-0, but to node 1", "--inventory", writeFile(t, "swapped.yaml", swapped))

	before := d.pids(t)
	broken := writeFile(t, "broken.yaml", strings.ReplaceAll(string(listed), "stop: kill", "stop: no-such-command"))
	r := d.run(t, "--inventory", broken, "--steps", "graceful-stop,hard-kill").wantExit(4).result()
	wantReason(t, r.Scenarios[0], "inconclusive", "no-such-command: not found")
	if !slices.Equal(before, d.pids(t)) {
		t.Error("it went on to the kill")
	}
	d.wantClean(t)

	deny := func(topic string) *kadm.ACLBuilder {
		return kadm.NewACLs().Deny("User:drill").Topics(topic).ResourcePatternType(kadm.ACLPatternLiteral)
	}
	hide := deny("lonely").Operations(kadm.OpAll)
	d.createTopic(t, "lonely", 1)
	d.wantRefused(t, "offline: lonely-")
	_, err = d.admin.CreateACLs(t.Context(), hide)
	must(t, err)
	keep := deny("ackproof-drill").DenyHosts("*").Operations(kadm.OpDelete)
	_, err = d.admin.CreateACLs(t.Context(), keep)
	must(t, err)
	d.createTopic(t, "after-the-acl", 3) // Every broker has the ACL once it has this topic.
	d.wantRefused(t, "ACLs hide 1 topic")
	d.wantRefused(t, "on the topic ackproof-drill; grant Delete.")
	_, err = d.admin.DeleteACLs(t.Context(), keep)
	must(t, err)
	_, err = d.admin.DeleteTopics(t.Context(), "lonely", "after-the-acl")
	must(t, err)
	d.awaitTopic(t, "lonely", false)
	d.wantClean(t)
}

func (d drillTarget) testNoClientCertificate(t *testing.T) {
	const settings = "security.protocol=SSL\nssl.truststore.location=%s/trust.p12\nssl.truststore.password=%s\n"
	file := d.write(t, "no-certificate.properties", settings, d.dir, storePassword)
	start(t, exec.Command("nsenter", "-t", strconv.Itoa(d.workstation), "-n", binary, "drill", "--plan",
		"--bootstrap", strings.Join(d.addresses(9195), ","), "--command-config", file),
	).awaitOutput("the broker wants a client certificate")
}

func (d drillTarget) testThroughSSH(t *testing.T) {
	out := t.TempDir()
	p := d.run(t, "--out", out, "--config", d.dir+"/client.properties", "--ticket", "CHG-1",
		"--steps", "preferred-election,lost-reply,port-drop,controller-stop",
		"--hold", "4s,controller-stop=1s", "--budget", "port-drop:partition-unavailable=3s")
	if !d.awaitTarget(p, "holding it for 4s").hasOurRule(t) {
		t.Error("the host has no rule of ours")
	}
	wantNoSecret(t, "the process list", []byte(shell(t, "cat /proc/[0-9]*/cmdline 2>/dev/null || true")))
	second := d.drill(t, "--manual", "--out", t.TempDir(), "--confirm-cluster-id", d.clusterID)
	second.wantExit(5).awaitOutput("another drill")
	r := p.wantExit(3).result()
	wantCheckpoint(t, r, "", "no-loss", "pass")
	wantCheckpoint(t, r, "", "no-duplicates", "pass")
	wantCheckpoint(t, r, "preferred-election", "partition-unavailable", "pass")
	wantCheckpoint(t, r, "controller-stop", "consumer-recovery", "pass")
	wantCheckpoint(t, r, "port-drop", "partition-unavailable", "over-budget")
	wantCheckpoint(t, r, "controller-stop", "controller-switch", "pass", "over-budget")
	if r.Cleanup != "verified" || r.Scenarios[0].Kafka != "4.4.0" {
		t.Errorf("got %+v", r)
	}
	d.wantClean(t)
	shell(t, "cd "+out+"; sha256sum --quiet -c SHA256SUMS; grep -q CHG-1 evidence.html")
	wantNoSecret(t, "the output", []byte(p.output()))
	must(t, filepath.WalkDir(out, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // A folder has no content.
		wantNoSecret(t, path, content)
		return err
	}))
}

func (d drillTarget) testManual(t *testing.T) {
	p := d.drill(t, "--manual", "--json", "--out", t.TempDir(), "--confirm-cluster-id", d.clusterID,
		"--steps", "graceful-stop", "--hold", "graceful-stop=1s")
	h := d.awaitTarget(p, "now stop")
	h.signal(t, "TERM")
	p.awaitOutput("now start")
	awaitThat(t, time.Minute, "Kafka has exited", func() bool { return h.kafka(t) == "" })
	h.start(t)
	<-p.exited
	r := p.result()
	wantCheckpoint(t, r, "", "no-loss", "pass")
	wantCheckpoint(t, r, "graceful-stop", "partition-unavailable", "pass")
	f := r.Scenarios[0].Faults[0]
	isSafe := r.Verdict == "pass" || r.Verdict == "over-budget"
	if !f.Proven || !f.Healed || f.Nodes[0] != "broker-"+strconv.Itoa(h.id) || !isSafe {
		t.Errorf("got %+v", r)
	}
	d.wantClean(t)
}

func (d drillTarget) testHarnessKilled(t *testing.T) {
	p := d.run(t, "--steps", "port-drop")
	h := d.awaitTarget(p, "holding it")
	must(t, p.Process.Kill())
	d.awaitRuleGone(t, h, 5*time.Second)
	d.heal(t)

	// The broker is still shutting down when the harness dies.
	before := d.pids(t)
	p = d.run(t, "--steps", "graceful-stop", "--hold", "graceful-stop=5m")
	p.awaitOutput("causing stop")
	awaitThat(t, time.Minute, "the undo is journalled", func() bool {
		journals, _ := filepath.Glob(d.dir + "/*/agent/*.json")
		return journals != nil
	})
	must(t, p.Process.Kill())
	awaitThat(t, time.Minute, "a broker has stopped", func() bool { return !slices.Equal(before, d.pids(t)) })
	d.awaitHealthy(t)
	d.heal(t)
	d.heal(t)
}

func (d drillTarget) testAgentKilled(t *testing.T) {
	p := d.run(t, "--steps", "hard-kill", "--hold", "hard-kill=5m")
	h := d.awaitTarget(p, "holding it")
	must(t, p.Process.Signal(syscall.SIGSTOP)) // The harness must not be able to help.
	h.shell(t, "pkill -9 -f 'agent --att[a]ched'")
	awaitThat(t, 10*time.Second, "Kafka runs", func() bool { return h.kafka(t) != "" })
	must(t, p.Process.Signal(syscall.SIGCONT))
	wantReason(t, p.wantExit(4).result().Scenarios[0], "inconclusive", "agent is lost")
	d.awaitHealthy(t)
	d.wantClean(t)
}

func (d drillTarget) testSilentConnection(t *testing.T) {
	p := d.run(t, "--steps", "port-drop")
	h := d.awaitTarget(p, "holding it")
	d.onWorkstation(t, "nft 'add table ip mute; add chain ip mute out { type filter hook output priority 0; }; "+
		"add rule ip mute out ip daddr "+h.address+" tcp dport 22 drop'")
	d.awaitRuleGone(t, h, 20*time.Second)
	p.wantExit(6)
	if p.result().Cleanup != "unverified" || !strings.Contains(p.output(), "nft delete table") {
		t.Errorf("it does not say how to undo by hand:\n%s", p.output())
	}
	d.onWorkstation(t, "nft delete table ip mute")
	d.heal(t)
}

func (d drillTarget) testSecondBrokerDies(t *testing.T) {
	p := d.run(t, "--steps", "port-drop,controller-stop")
	h := d.awaitTarget(p, "drop inbound")
	p.awaitOutput("holding it for 5m")
	other := d.hosts[(h.id+1)%len(d.hosts)]
	other.signal(t, "KILL")
	d.awaitRuleGone(t, h, 5*time.Second)
	awaitThat(t, time.Minute, "the ISR has shrunk", func() bool {
		topics, _ := d.admin.ListTopics(t.Context(), "orders")
		return len(topics["orders"].Partitions[0].ISR) == 2
	})
	d.wantRefused(t, "under-replicated: ")
	other.start(t)
	wantReason(t, p.wantExit(5).result().Scenarios[0], "refused", "broker-"+strconv.Itoa(other.id))
	d.wantClean(t)
}

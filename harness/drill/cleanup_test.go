package drill

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
)

func TestWhatIsLeftBehindMakesTheCleanupUnverified(t *testing.T) {
	for proof, arrange := range map[string]func(f *fixture){
		"ackproof-drill was not seen to go": func(f *fixture) {
			f.existing.failing[kmsg.DeleteTopics] = kerr.TopicAuthorizationFailed
		},
		"it still has a firewall table": func(f *fixture) {
			f.existing.hosts[2].view.Left = []string{"a firewall table"}
			f.existing.hosts[2].stuck = true
		},
		"the drill stopped its Kafka, which is not running": func(f *fixture) {
			f.bed.Errors = map[string]error{"up": errors.New("the start command failed")}
		},
	} {
		onExisting(t, func(f *fixture) {
			f.useSteps(stopThird)
			f.when("== second", func() { arrange(f) })
			result, err := f.tryRun()
			must(f.T, err)
			wantText(f.T, result.Scenarios[0].Drill.CleanupProof, proof, "ackproof drill --heal")
			if result.Cleanup != history.CleanupUnverified || result.ExitCode() != 6 {
				f.Errorf("%s: the clean-up is %q, and it exits %d", proof, result.Cleanup, result.ExitCode())
			}
		})
	}
}

func TestHeal(t *testing.T) {
	for report, test := range map[string]struct {
		arrange    func(f *fixture)
		topicStays bool
		err        error
	}{
		"Node 2: removed a journal": {
			arrange: func(f *fixture) { f.existing.hosts[2].view.Left = []string{"a journal"} },
		},
		"Node 2 was NOT seen to be clean": {
			arrange: func(f *fixture) { f.existing.hosts[2].openErr = errors.New("no login") },
			err:     broker.ErrLeftovers,
		},
		"has no topic":        {arrange: func(f *fixture) { f.existing.hasDrillTopic = false }},
		"needs --inventory":   {arrange: func(f *fixture) { f.drill.Target.Inventory = nil }},
		"needs --bootstrap":   {arrange: func(f *fixture) { f.drill.Target.Bootstrap = nil }, topicStays: true},
		"is still writing to": {arrange: func(f *fixture) { f.existing.topicGrows = true }, topicStays: true},
		"leads to another cluster": {
			arrange:    func(f *fixture) { f.drill.Target.Confirm = "staging" },
			topicStays: true,
			err:        broker.ErrLeftovers,
		},
	} {
		onExisting(t, func(f *fixture) {
			f.existing.hasDrillTopic = true
			test.arrange(f)
			done, err := f.drill.Target.Heal(f.ctx)
			wantText(f.T, done, report)
			if !errors.Is(err, test.err) || f.existing.hasDrillTopic != test.topicStays {
				f.Errorf("%s: got %v, and the topic is left: %t", report, err, f.existing.hasDrillTopic)
			}
			f.wantNoAgentRunning()
		})
	}
}

func TestHealSaysWhatToDoWhenAPrefixFails(t *testing.T) {
	entry := scenario.Host{ID: 1, Prefix: "false"}
	entry.Start = "echo start"
	target := Target{Inventory: &scenario.Inventory{ClusterID: "c", Hosts: []scenario.Host{entry}}}
	done, err := target.Heal(t.Context())
	wantText(t, done, "no agent could be started through `false`", "nft delete table inet ackproof_", "`echo start`")
	if !errors.Is(err, broker.ErrLeftovers) {
		t.Errorf("got %v", err)
	}
}

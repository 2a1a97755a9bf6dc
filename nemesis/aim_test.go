package nemesis_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/nemesis"
)

func TestTargetsNameTheirNodes(t *testing.T) {
	onFake(t, func(f *fixture) {
		f.heal(f.mustInject("packet-loss, name: earlier, target: broker-3"))
		for targets, want := range map[string]string{
			"leader:1":                "broker-2",
			"follower leader brokers": "broker-2 broker-1 broker-3",
			"controller":              "controller-1",
			"standby-controller":      "controller-2",
			"controllers":             "controller-1 controller-2 controller-3",
			"rack:a":                  "broker-1 broker-3",
			"group-coordinator":       "broker-1",
			"transaction-coordinator": "broker-3",
			"earlier":                 "broker-3",
		} {
			nodes, err := f.nemesis.Resolve(f.Context(), strings.Fields(targets))
			var names []string
			for _, n := range nodes {
				names = append(names, n.Name)
			}
			if got := strings.Join(names, " "); got != want || err != nil {
				f.Errorf("%s is %q (%v), want %q", targets, got, err, want)
			}
		}
	})
}

func TestARoleThatNoNodeHasIsWaitedForAndThenAnError(t *testing.T) {
	onFake(t, func(f *fixture) {
		f.mustInject("kill, target: replicas")
		started := time.Now()
		_, err := f.inject("pause")
		if err == nil || !strings.Contains(err.Error(), "target leader") || time.Since(started) != 10*time.Second {
			f.Errorf("after %s, got %v", time.Since(started), err)
		}
	})
}

func TestAFaultHitsTheNodeThatWasAimedAt(t *testing.T) {
	onFake(t, func(f *fixture) {
		step := f.step("kill")
		_, err := f.nemesis.Aim(f.Context(), step.Fault)
		f.must(err)
		f.bed.Cluster().SetSilent(1, true)
		f.bed.Cluster().SetSilent(1, false)
		f.must(f.nemesis.Inject(f.Context(), "kill", "aimed", step.Fault))
		f.heal("aimed")
		f.heal(f.mustInject("kill"))
		if got := f.bed.Log("kill"); !slices.Equal(got, []string{"kill broker-1", "kill broker-2"}) {
			f.Errorf("got %q, want the old leader and then the new one", got)
		}
	})
}

func TestAnOptionalFaultIsPassedOverWhereAnotherWouldHideIt(t *testing.T) {
	for _, c := range []struct {
		first, second string
		passedOver    bool
	}{
		{"pause", "kill", true},
		{"isolate", "delay", true},
		{"delay", "partition", true},
		{"delay", "disk-stall", false},
		{"partition", "kill", false},
	} {
		onFake(t, func(f *fixture) {
			f.mustInject(c.first)
			step := f.step(c.second + ", target: broker-1")
			err := f.nemesis.InjectIfFree(f.Context(), step.Kind, "second", step.Fault)
			if errors.Is(err, nemesis.ErrPassedOver) != c.passedOver || (err != nil) != c.passedOver {
				f.Errorf("%s after %s: got %v", c.second, c.first, err)
			}
			_, err = f.nemesis.Resolve(f.Context(), nemesis.Targets{"second"})
			if errors.Is(err, nemesis.ErrPassedOver) != c.passedOver {
				f.Errorf("aiming at %s after %s: got %v", c.second, c.first, err)
			}
		})
	}
}

func TestAFaultByHandIsProvenOnlyOnANodeThatLed(t *testing.T) {
	for silenced, proven := range map[int32]bool{1: true, 3: false} {
		onFake(t, func(f *fixture) {
			var asked []string
			operator := func(request string) {
				asked = append(asked, request)
				silent := len(asked) == 1
				time.AfterFunc(time.Second, func() { f.bed.Cluster().SetSilent(silenced, silent) })
			}
			fault := nemesis.ByHand("stop", f.step("stop").Fault, operator)
			f.must(f.nemesis.Inject(f.Context(), "stop", "manual", fault))
			record := f.heal("manual")
			want := []string{"stop broker-1 gracefully", "start " + f.cluster.Node(silenced).Name + " again"}
			if !slices.Equal(asked, want) || len(f.actions()) > 0 {
				f.Errorf("it asked for %q, and did %q", asked, f.actions())
			}
			stops := slices.Equal(record.Effects, []history.Effect{history.StopsProcess, history.StopsGracefully})
			// The node goes silent at 2s, which is believed only at 4s.
			backdated := record.Start > time.Second && record.Start <= 2*time.Second
			if record.Proven != proven || !record.Healed || !stops || !backdated {
				f.Errorf("with broker %d silent, got %+v", silenced, record)
			}
		})
	}
}

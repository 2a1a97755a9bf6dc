//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// upFor starts a lab, and returns its address and a function that removes it.
func upFor(t *testing.T, args ...string) (bootstrap string, down func()) {
	t.Helper()
	name := "import-" + strconv.Itoa(os.Getpid())
	up := start(t, ackproof(append([]string{"up", "--runtime", anyRuntime(t), "--name", name}, args...)...))
	up.awaitOutput("the lab is up")
	awaitThat(t, time.Minute, "up has printed its address", func() bool {
		return strings.HasSuffix(up.stdout.String(), "\n")
	})
	return strings.TrimSpace(up.stdout.String()), func() {
		start(t, ackproof("down", "--name", name)).wantExit(0)
		up.wantExit(0)
	}
}

// weaken gives broker 2 a dynamic min ISR of 1, and adds a topic with unclean election.
func weaken(t *testing.T, bootstrap string) {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(strings.Split(bootstrap, ",")...))
	must(t, err)
	defer client.Close()
	admin := kadm.NewClient(client)
	unclean := map[string]*string{"unclean.leader.election.enable": new("true")}
	_, err = admin.CreateTopic(t.Context(), 2, 3, unclean, "unsafe")
	must(t, err)
	retention := []kadm.AlterConfig{{Name: "log.retention.ms", Value: new("86400000")}}
	_, err = admin.AlterBrokerConfigs(t.Context(), retention)
	must(t, err)
	minISR := []kadm.AlterConfig{{Name: "min.insync.replicas", Value: new("1")}}
	_, err = admin.AlterBrokerConfigs(t.Context(), minISR, 2)
	must(t, err)
	// Metadata is applied in order, so a broker that has the retention also has the topic.
	eventually(t, time.Minute, func() error {
		brokers, err := admin.DescribeBrokerConfigs(t.Context(), 1, 2, 3)
		for _, b := range brokers {
			has := func(key, value string) bool {
				isWanted := func(c kadm.Config) bool { return c.Key == key && c.MaybeValue() == value }
				return slices.ContainsFunc(b.Configs, isWanted)
			}
			if !has("log.retention.ms", "86400000") || (b.Name == "2" && !has("min.insync.replicas", "1")) {
				return fmt.Errorf("broker %s has not taken its dynamic settings", b.Name)
			}
		}
		return err
	})
}

func TestImportIsJudgedAndItsTwinImportsTheSame(t *testing.T) {
	file := writeFile(t, "server.properties", "default.replication.factor=3\nmin.insync.replicas=2\n")
	first := filepath.Join(t.TempDir(), "first")
	second := filepath.Join(t.TempDir(), "second")
	bootstrap, down := upFor(t, "--kafka", "3.9.2", "--config", file)
	weaken(t, bootstrap)
	start(t, ackproof("import", "--bootstrap", bootstrap, "--out", first)).wantExit(0)
	down()

	var linted struct {
		Kafka    string
		Findings []struct {
			Rule, Risk      string
			Brokers, Topics []string
		}
	}
	printed := start(t, ackproof("lint", "--json", first)).wantExit(1).stdout.String()
	must(t, json.Unmarshal([]byte(printed), &linted))
	var losses []string
	for _, f := range linted.Findings {
		if f.Risk == "loss" {
			losses = append(losses, fmt.Sprint(f.Rule, f.Brokers, f.Topics))
		}
	}
	hasBoth := slices.Contains(losses, "min-isr[2] []") && slices.Contains(losses, "unclean-election[] [unsafe]")
	if !hasBoth || linted.Kafka != "3.9.2" {
		t.Errorf("lint missed the override, the topic or the version:\n%s", printed)
	}

	bootstrap, down = upFor(t, "--config", first)
	start(t, ackproof("import", "--bootstrap", bootstrap, "--out", second)).wantExit(0)
	down()
	for _, name := range []string{"cluster.yaml", "brokers.yaml", "topics.yaml"} {
		original, err := os.ReadFile(filepath.Join(first, name))
		must(t, err)
		twin, err := os.ReadFile(filepath.Join(second, name))
		must(t, err)
		want := strings.Split(string(original), "\n")
		got := strings.Split(string(twin), "\n")
		if !slices.Equal(got, want) {
			at := 0
			for at < min(len(got), len(want))-1 && got[at] == want[at] {
				at++
			}
			t.Errorf("%s:%d is %q in the twin, and %q in the original", name, at+1, got[at], want[at])
		}
	}

	r, _ := run(t, 1, anyRuntime(t), "stale-replica-returns-first", "--config", first)
	if e := r.Scenarios[0]; e.Anomalies["lost-write"] == 0 {
		t.Errorf("a run on the import's unsafe topic lost nothing: %+v", e)
	}
}

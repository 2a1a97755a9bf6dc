package twin

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/kafkaconf"
)

const minISR = "min.insync.replicas"

// labOf gives the sample import's second broker a dynamic min ISR of 1, and adds the other files.
func labOf(t *testing.T, cluster broker.Spec, others ...string) *scenario.Scenario {
	t.Helper()
	dir := t.TempDir()
	write := func(path, content string) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.CopyFS(dir, os.DirFS("../kafkaconf/testdata/import")); err != nil {
		t.Fatal(err)
	}
	brokersFile := filepath.Join(dir, kafkaconf.BrokersFile)
	brokers, err := os.ReadFile(brokersFile)
	if err != nil {
		t.Fatal(err)
	}
	write(brokersFile, strings.Replace(string(brokers), "zone-2\n", "zone-2\n  dynamic: {min.insync.replicas: 1}\n", 1))
	paths := []string{dir}
	for _, content := range others {
		paths = append(paths, filepath.Join(t.TempDir(), "server.properties"))
		write(paths[len(paths)-1], content)
	}
	files, err := scenario.ReadFiles(paths)
	if err != nil {
		t.Fatal(err)
	}
	lab, err := scenario.ForLab("up", cluster, scenario.Topic{}, scenario.Overrides{Config: files})
	if err != nil {
		t.Fatal(err)
	}
	return lab
}

func TestARunTakesTheShapeAndTheLeastSafeValue(t *testing.T) {
	lab := labOf(t, broker.Spec{})
	c := lab.Cluster
	if lab.Kafka.Version != "3.9.2" || c.Brokers != 3 || c.Controllers != 3 || !c.Combined {
		t.Errorf("got Kafka %s with %+v", lab.Kafka.Version, c)
	}
	if !slices.Equal(c.Racks, []string{"zone-1", "zone-2", "zone-3"}) {
		t.Errorf("got racks %v", c.Racks)
	}
	want := map[string]string{minISR: "1", "default.replication.factor": "3", "log.retention.ms": "86400000"}
	if !maps.Equal(c.Files.Broker, want) {
		t.Errorf("got %v, want %v", c.Files.Broker, want)
	}
}

func TestATwinKeepsOverridesAndTopicsApart(t *testing.T) {
	lab := labOf(t, broker.Spec{})
	twin := Plan(lab)
	dynamic := map[int32]map[string]string{kafkaconf.AllBrokers: {"log.retention.ms": "86400000"}, 2: {minISR: "1"}}
	if !reflect.DeepEqual(twin.dynamic, dynamic) || lab.Cluster.Files.Broker[minISR] != "2" {
		t.Errorf("got %v over %v", twin.dynamic, lab.Cluster.Files.Broker)
	}
	topics := []broker.TopicSpec{
		{
			Name: "audit", Replicas: [][]int32{{1, 2, 3}},
			Config: map[string]string{"cleanup.policy": "compact", minISR: "2"},
		},
		{Name: "orders", Replicas: [][]int32{{2, 3, 1}, {3, 1, 2}}, Config: map[string]string{}},
	}
	if !reflect.DeepEqual(twin.topics, topics) {
		t.Errorf("got %+v", twin.topics)
	}
}

func TestALaterFileReplacesADynamicValue(t *testing.T) {
	lab := labOf(t, broker.Spec{}, "min.insync.replicas=3")
	if twin := Plan(lab); twin.dynamic[2] != nil || lab.Cluster.Files.Broker[minISR] != "3" {
		t.Errorf("got %v over %v", twin.dynamic, lab.Cluster.Files.Broker)
	}
}

func TestALabOfAnotherSizeSaysWhatItLacks(t *testing.T) {
	lab := labOf(t, broker.Spec{Brokers: 4})
	if twin := Plan(lab); len(twin.Notes) != 1 || twin.topics != nil || lab.Cluster.Files.Broker[minISR] != "1" {
		t.Errorf("got %+v over %v", twin, lab.Cluster.Files.Broker)
	}
}

func TestTheSharedFileGetsTheLeastSafeStaticValue(t *testing.T) {
	s := &kafkaconf.Snapshot{}
	for _, static := range []string{"2", "1", "3"} {
		s.Brokers = append(s.Brokers, kafkaconf.LiveBroker{Static: kafkaconf.Values{minISR: {Text: static}}})
	}
	if got := sharedValue(s, minISR); got != "1" {
		t.Errorf("got %q", got)
	}
}

package survey

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
	"go.uber.org/goleak"

	"github.com/ackproof/ackproof/internal/clientauth"
	"github.com/ackproof/ackproof/internal/kafkaconf"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fakeCluster(t *testing.T) *kfake.Cluster {
	t.Helper()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(3), kfake.SeedTopics(2, "orders"))
	must(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}

// answerConfigs makes every broker and topic answer with the entries, or with the error code.
func answerConfigs(cluster *kfake.Cluster, code int16, entries ...configEntry) {
	cluster.ControlKey(kmsg.DescribeConfigs.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		response := request.ResponseKind().(*kmsg.DescribeConfigsResponse)
		for _, r := range request.(*kmsg.DescribeConfigsRequest).Resources {
			response.Resources = append(response.Resources, kmsg.DescribeConfigsResponseResource{
				ResourceType: r.ResourceType, ResourceName: r.ResourceName, ErrorCode: code, Configs: entries,
			})
		}
		return response, nil, true
	})
}

func entryOf(source kmsg.ConfigSource, key, value string) configEntry {
	return configEntry{Name: key, Value: &value, Source: source}
}

// importOf imports the cluster, and reads the folder back.
func importOf(t *testing.T, cluster *kfake.Cluster) (*kafkaconf.Snapshot, string) {
	t.Helper()
	snapshot, err := Take(t.Context(), clientauth.Settings{}, cluster.ListenAddrs()...)
	must(t, err)
	dir := filepath.Join(t.TempDir(), "prod")
	must(t, Save(dir, snapshot))
	config, err := kafkaconf.Read(dir)
	must(t, err)
	return config.Snapshot, dir
}

func TestAnImportOnlyReads(t *testing.T) {
	cluster := fakeCluster(t)
	var sent sync.Map
	cluster.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		sent.Store(kmsg.Key(request.Key()), true)
		return nil, nil, false
	})
	s, _ := importOf(t, cluster)
	if len(s.Brokers) != 3 || len(s.Topics) != 1 {
		t.Fatalf("got %+v", s)
	}
	if len(s.Topics[0].Replicas) != 2 || len(s.Origin.State["orders"]) != 2 {
		t.Errorf("got %+v", s)
	}
	reads := []kmsg.Key{kmsg.ApiVersions, kmsg.Metadata, kmsg.DescribeConfigs, kmsg.DescribeQuorum}
	for key := range sent.Range {
		if !slices.Contains(reads, key.(kmsg.Key)) {
			t.Errorf("sent request %v", key)
		}
	}
}

func TestValuesKeepTheirSource(t *testing.T) {
	const static, cluster = kmsg.ConfigSourceStaticBrokerConfig, kmsg.ConfigSourceDynamicDefaultBrokerConfig
	hours := entryOf(cluster, "log.retention.hours", "24")
	hours.ConfigSynonyms = []kmsg.DescribeConfigsResponseResourceConfigConfigSynonym{
		{Name: "log.retention.ms", Source: cluster}, {Name: "log.retention.hours", Source: static},
	}
	fake := fakeCluster(t)
	answerConfigs(fake, 0, hours, entryOf(cluster, "log.retention.ms", "5"),
		entryOf(kmsg.ConfigSourceDynamicBrokerConfig, "min.insync.replicas", "1"),
		entryOf(static, "controller.quorum.voters", "7@a:1,8@b:1,9@c:1"), entryOf(static, "process.roles", "broker"))
	s, _ := importOf(t, fake)
	for key, want := range map[string]kafkaconf.Source{
		"log.retention.hours": kafkaconf.FromFile, "log.retention.ms": kafkaconf.FromCluster,
		"min.insync.replicas": kafkaconf.FromBroker,
	} {
		if got := s.OnBroker(s.Brokers[1], key); got.Source != want || got.Line == 0 {
			t.Errorf("got %+v, want source %d", got, want)
		}
	}
	if c := s.Cluster; c.Controllers != 3 || c.Combined || c.ZooKeeper {
		t.Errorf("got %+v", c)
	}
}

func TestATopicInheritsFromItsLeastSafeReplica(t *testing.T) {
	const key = "min.insync.replicas"
	minISR := func(text string) kafkaconf.Values { return kafkaconf.Values{key: {Text: text}} }
	for _, c := range []struct {
		replicas     []int32
		answer, want string
	}{
		{[]int32{1, 2}, "2", "1"},
		{[]int32{1, 3}, "1", "2"},
		{[]int32{1, 4}, "1", "1"}, // broker 4 was not read
		{[]int32{1, 2}, "3", "3"},
	} {
		s := survey{Snapshot: &kafkaconf.Snapshot{
			Brokers: []kafkaconf.LiveBroker{
				{ID: 1, Static: minISR("2")}, {ID: 2, Dynamic: minISR("1")}, {ID: 3, Static: minISR("2")},
			},
			Topics: []kafkaconf.LiveTopic{{Replicas: [][]int32{c.replicas}, Inherited: minISR(c.answer)}},
		}}
		s.inheritLeastSafe()
		if got := s.Topics[0].Effective(key).Value; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestNoSecretIsWritten(t *testing.T) {
	var entries []configEntry
	for _, source := range []kmsg.ConfigSource{
		kmsg.ConfigSourceStaticBrokerConfig, kmsg.ConfigSourceDynamicTopicConfig,
	} {
		flagged := entryOf(source, "ssl.key.password", "hunter2")
		flagged.IsSensitive = true
		entries = append(entries,
			flagged,
			entryOf(source, "sasl.jaas.config", "hunter2"),
			entryOf(source, "vendor.login", "hunter2"),
			entryOf(source, "zookeeper.connect", "zk://admin:hunter2@z:2181"),
			entryOf(source, "compression.type", "password=hunter2"),
		)
	}
	cluster := fakeCluster(t)
	answerConfigs(cluster, 0, entries...)
	_, dir := importOf(t, cluster)
	for _, name := range kafkaconf.ImportFiles {
		content, err := os.ReadFile(filepath.Join(dir, name))
		must(t, err)
		if strings.Contains(string(content), "hunter2") {
			t.Errorf("a secret is in %s:\n%s", name, content)
		}
	}
}

func TestWhatWasRefusedIsRecorded(t *testing.T) {
	cluster := fakeCluster(t)
	answerConfigs(cluster, kerr.ClusterAuthorizationFailed.Code)
	s, _ := importOf(t, cluster)
	unread := strings.Join(Unread(s), "\n")
	for _, want := range []string{
		"broker 2: CLUSTER_AUTHORIZATION_FAILED", "topic orders: CLUSTER_AUTHORIZATION_FAILED", "the number of",
	} {
		if !strings.Contains(unread, want) {
			t.Errorf("no %q in:\n%s", want, unread)
		}
	}
}

func TestOnlyAnImportIsOverwritten(t *testing.T) {
	s, dir := importOf(t, fakeCluster(t))
	must(t, Save(dir, s))
	for dir, name := range map[string]string{dir: "notes.txt", t.TempDir(): kafkaconf.ClusterFile} {
		const mine = "format: 1\n"
		path := filepath.Join(dir, name)
		must(t, os.WriteFile(path, []byte(mine), 0o600))
		err := Save(dir, s)
		if kept, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), name) || string(kept) != mine {
			t.Errorf("with %s, got %v and %q", name, err, kept)
		}
	}
}

func TestTheReleaseIsInferredFromTheRequestsServed(t *testing.T) {
	for line := range strings.FieldsSeq("2.7 2.8 3.0 3.1 3.2 3.3 3.4 3.5 3.6 3.7 3.8 3.9 4.0 4.1 4.2") {
		var response kmsg.ApiVersionsResponse
		kversion.FromString(line).EachMaxKeyVersion(func(key, version int16) {
			response.ApiKeys = append(response.ApiKeys, kmsg.ApiVersionsResponseApiKey{
				ApiKey: key, MaxVersion: version,
			})
		})
		if got, want := releaseLine(&response), strings.TrimPrefix(line, "2.7"); got != want {
			t.Errorf("got %q for %s", got, line)
		}
	}
}

package lint

import (
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/ackproof/ackproof/internal/clientauth"
)

func fakeCluster(t *testing.T) *kfake.Cluster {
	t.Helper()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(3), kfake.BrokerConfigs(map[string]string{minISRKey: "2"}))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	for name, minISR := range map[string]string{"weak": "1", "sound": "2"} {
		if _, err := kadm.NewClient(client).CreateTopic(t.Context(), 1, 3, map[string]*string{minISRKey: &minISR}, name); err != nil {
			t.Fatal(err)
		}
	}
	return cluster
}

func TestClusterIsJudgedAndOnlyRead(t *testing.T) {
	cluster := fakeCluster(t)
	var sent sync.Map
	cluster.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		sent.Store(kmsg.Key(request.Key()), true)
		return nil, nil, false
	})
	result, err := Cluster(t.Context(), Version{}, clientauth.Settings{}, cluster.ListenAddrs()...)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(summary(result), "fail; loss min-isr topic weak") || result.count(Loss) != 1 || strings.Contains(summary(result), "reading") {
		t.Errorf("got %s", result)
	}
	for key := range sent.Range {
		if key != kmsg.ApiVersions && key != kmsg.Metadata && key != kmsg.DescribeConfigs {
			t.Errorf("sent request %v", key)
		}
	}
}

func TestRefusedDescribeIsNoPass(t *testing.T) {
	cluster := fakeCluster(t)
	cluster.ControlKey(kmsg.DescribeConfigs.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		response := request.ResponseKind().(*kmsg.DescribeConfigsResponse)
		for _, r := range request.(*kmsg.DescribeConfigsRequest).Resources {
			response.Resources = append(response.Resources, kmsg.DescribeConfigsResponseResource{
				ResourceType: r.ResourceType, ResourceName: r.ResourceName, ErrorCode: kerr.ClusterAuthorizationFailed.Code,
			})
		}
		return response, nil, true
	})
	result, err := Cluster(t.Context(), Version{}, clientauth.Settings{}, cluster.ListenAddrs()...)
	if err != nil || result.Verdict != Inconclusive || !strings.Contains(result.String(), "CLUSTER_AUTHORIZATION_FAILED") {
		t.Errorf("got %v, %v", result, err)
	}
}

func TestSecuredClusterNeedsCommandConfig(t *testing.T) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(3), kfake.EnableSASL(), kfake.Superuser("PLAIN", "admin", "secret"))
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	if _, err := Cluster(t.Context(), Version{}, clientauth.Settings{}, cluster.ListenAddrs()...); err == nil || !strings.Contains(err.Error(), "--command-config") {
		t.Errorf("with no login, got %v", err)
	}
	auth := clientauth.Settings{SASL: plain.Auth{User: "admin", Pass: "secret"}.AsMechanism()}
	result, err := Cluster(t.Context(), Version{}, auth, cluster.ListenAddrs()...)
	if err != nil || !strings.Contains(result.String(), "3 brokers") || strings.Contains(summary(result), "reading") {
		t.Errorf("with a login, got %v, %v", result, err)
	}
}

// soundSurvey has three racks, and one topic whose six partitions are led in turn.
func soundSurvey() *survey {
	config := func() liveConfig {
		return liveConfig{values: map[string]string{minISRKey: "2", replicationKey: "3"}, sources: map[string]kmsg.ConfigSource{}}
	}
	s := &survey{topics: []liveTopic{{name: "t", liveConfig: config()}}}
	for id := range int32(3) {
		s.brokers = append(s.brokers, liveBroker{id: id, rack: string('a' + id), liveConfig: config()})
		partition := kmsg.MetadataResponseTopicPartition{Leader: id, Replicas: []int32{0, 1, 2}, ISR: []int32{0, 1, 2}}
		s.topics[0].partitions = append(s.topics[0].partitions, partition, partition)
	}
	return s
}

func TestRulesForClusters(t *testing.T) {
	for want, change := range map[string]func(*survey){
		"pass":                                        func(*survey) {},
		"fail; loss min-isr broker 1":                 func(s *survey) { s.brokers[1].values[minISRKey] = "1" },
		"fail; loss unclean-election topic t":         func(s *survey) { s.topics[0].values[uncleanKey] = "true" },
		"fail; loss replication topic t":              func(s *survey) { s.topics[0].partitions[0].Replicas = []int32{0} },
		"pass; availability min-isr-too-high topic t": func(s *survey) { s.topics[0].values[minISRKey] = "3" },
		"pass; availability unavailable topic t":      func(s *survey) { s.topics[0].partitions[0].ISR = []int32{0} },
		"pass; availability one-rack topic t":         func(s *survey) { s.brokers[1].rack, s.brokers[2].rack = "a", "a" },
		"pass; note no-rack brokers 1, 2":             func(s *survey) { s.brokers[1].rack, s.brokers[2].rack = "", "" },
		"pass; note leader-skew broker 0":             func(s *survey) { s.topics[0].partitions[2].Leader, s.topics[0].partitions[4].Leader = 0, 0 },
		"inconclusive; note reading broker 2":         func(s *survey) { s.brokers[2].err = errNoAnswer },
		"pass; note removed-key broker 0": func(s *survey) {
			s.brokers[0].sources["zookeeper.connect"] = kmsg.ConfigSourceStaticBrokerConfig
			s.brokers[1].sources["zookeeper.connect"] = kmsg.ConfigSourceDefaultConfig
		},
		"pass; note min-isr broker 1": func(s *survey) {
			s.brokers[1].values[minISRKey], s.topics[0].sources[minISRKey] = "1", kmsg.ConfigSourceDynamicTopicConfig
		},
		"pass; availability internal-topic topic __consumer_offsets": func(s *survey) {
			s.topics[0].name, s.topics[0].values[minISRKey] = "__consumer_offsets", "1"
		},
	} {
		s := soundSurvey()
		change(s)
		if got := summary(judgeSurvey(s, newest)); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

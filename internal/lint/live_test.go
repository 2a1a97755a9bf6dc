package lint

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/ackproof/ackproof/internal/clientauth"
)

var safeBrokers = kfake.BrokerConfigs(map[string]string{
	minISRKey: "2", uncleanKey: "false", "controller.quorum.voters": "7@a:1,8@b:1,9@c:1",
})

func fakeCluster(t *testing.T) *kfake.Cluster {
	t.Helper()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(3), safeBrokers)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	for name, minISR := range map[string]string{"weak": "1", "safe": "2"} {
		config := map[string]*string{minISRKey: &minISR, uncleanKey: new("false")}
		if _, err := kadm.NewClient(client).CreateTopic(t.Context(), 1, 3, config, name); err != nil {
			t.Fatal(err)
		}
	}
	return cluster
}

func TestALiveClusterIsJudged(t *testing.T) {
	result, err := Cluster(t.Context(), Version{}, clientauth.Settings{}, fakeCluster(t).ListenAddrs()...)
	if err != nil {
		t.Fatal(err)
	}
	got := summary(result)
	failsOnce := strings.HasPrefix(got, "fail; loss min-isr topic weak") && result.count(Loss) == 1
	if !failsOnce || strings.Contains(got, "reading") {
		t.Errorf("got %s", result)
	}
}

func TestRefusedDescribeIsNoPass(t *testing.T) {
	cluster := fakeCluster(t)
	cluster.ControlKey(kmsg.DescribeConfigs.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		response := request.ResponseKind().(*kmsg.DescribeConfigsResponse)
		for _, r := range request.(*kmsg.DescribeConfigsRequest).Resources {
			response.Resources = append(response.Resources, kmsg.DescribeConfigsResponseResource{
				ResourceType: r.ResourceType, ResourceName: r.ResourceName,
				ErrorCode: kerr.ClusterAuthorizationFailed.Code,
			})
		}
		return response, nil, true
	})
	result, err := Cluster(t.Context(), Version{}, clientauth.Settings{}, cluster.ListenAddrs()...)
	if err != nil {
		t.Fatal(err)
	}
	if result.Verdict != Inconclusive || !strings.Contains(result.String(), "CLUSTER_AUTHORIZATION_FAILED") {
		t.Errorf("got %s", result)
	}
}

func TestSecuredClusterNeedsCommandConfig(t *testing.T) {
	admin := kfake.Superuser("PLAIN", "admin", "secret")
	cluster, err := kfake.NewCluster(kfake.NumBrokers(3), safeBrokers, kfake.EnableSASL(), admin)
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	_, err = Cluster(t.Context(), Version{}, clientauth.Settings{}, cluster.ListenAddrs()...)
	if err == nil || !strings.Contains(err.Error(), "--command-config") {
		t.Errorf("with no login, got %v", err)
	}
	auth := clientauth.Settings{SASL: plain.Auth{User: "admin", Pass: "secret"}.AsMechanism()}
	result, err := Cluster(t.Context(), Version{}, auth, cluster.ListenAddrs()...)
	if err != nil || !strings.Contains(result.String(), "3 brokers") || strings.Contains(summary(result), "reading") {
		t.Errorf("with a login, got %v, %v", result, err)
	}
}

package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clientauth"
	"github.com/ackproof/ackproof/internal/clock"
)

// Target is a cluster that ackproof did not start.
type Target struct {
	Bootstrap []string
	Login     clientauth.Settings
	// Inventory is nil if the drill is Manual, and may be for a plan.
	Inventory *scenario.Inventory
	Manual    bool
	// Confirm is the ID that the operator expects the cluster to have.
	Confirm       string
	AllowBlackout bool
	// AllowHeavyLoad lifts the limits on partitions, clients, bytes and duration.
	AllowHeavyLoad bool
}

// site is a Target that has been looked at.
type site struct {
	Target
	client *kgo.Client
	admin  *kadm.Client

	clusterID, version string
	spec               broker.Spec
	// addresses are those that the nodes advertise: brokers to clients, and dedicated controllers to each other.
	addresses    map[int32]string
	quorumHidden error

	crew  crew
	hosts map[int32]*broker.Host
	proof []string
}

func (t Target) mode() history.DrillMode {
	if t.Manual {
		return history.ByHand
	}
	return history.OnExisting
}

// visit learns what the cluster's nodes are, and changes nothing. Close the site.
func (t Target) visit(ctx context.Context) (_ *site, err error) {
	ctx, cancel := context.WithTimeout(ctx, askPatience)
	defer cancel()
	s := &site{Target: t, addresses: map[int32]string{}}
	s.client, err = kgo.NewClient(append(t.Login.Options(5*time.Second), kgo.SeedBrokers(t.Bootstrap...), kgo.ClientID(ownTopic), kgo.DisableClientMetrics())...)
	if err != nil {
		return nil, err
	}
	s.admin = kadm.NewClient(s.client)
	if err := s.findNodes(ctx); err != nil {
		s.close()
		return nil, fmt.Errorf("could not connect to %s over %s, so nothing was touched; check --bootstrap and --command-config: %w",
			strings.Join(t.Bootstrap, ","), t.Login.Summary, err)
	}
	return s, nil
}

func (s *site) close() {
	s.crew.close()
	s.client.Close()
}

func (s *site) findNodes(ctx context.Context) error {
	metadata, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}}).RequestWith(ctx, s.client)
	if err != nil {
		return err
	}
	if metadata.ClusterID == nil || len(metadata.Brokers) == 0 {
		return errors.New("it has no cluster ID, or no broker")
	}
	versions, err := (&kmsg.ApiVersionsRequest{ClientSoftwareName: "ackproof", ClientSoftwareVersion: "1"}).RequestWith(ctx, s.client)
	if err != nil {
		return err
	}
	speaks := kversion.FromApiVersionsResponse(versions)
	s.clusterID, s.version = *metadata.ClusterID, strings.Replace(speaks.VersionGuess(), "v", "", 1)+" (guessed)"
	s.spec = broker.Spec{Brokers: len(metadata.Brokers), ZooKeeper: !speaks.HasKey(kmsg.DescribeQuorum.Int16())}
	var quorum broker.Quorum
	if !s.spec.ZooKeeper {
		if quorum, s.quorumHidden = broker.AskQuorum(ctx, s.client); quorum.Voters == nil {
			s.quorumHidden = cmp.Or(s.quorumHidden, errors.New("no controller answered"))
		}
	}
	slices.SortFunc(metadata.Brokers, func(a, b kmsg.MetadataResponseBroker) int { return cmp.Compare(a.NodeID, b.NodeID) })
	for _, b := range metadata.Brokers {
		node := history.Node{ID: b.NodeID, Name: s.nameOf(b.NodeID, "broker"), Broker: true, Controller: slices.Contains(quorum.Voters, b.NodeID), Rack: *cmp.Or(b.Rack, new(""))}
		s.spec.Existing, s.addresses[b.NodeID] = append(s.spec.Existing, node), net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port)))
	}
	s.spec.Controllers = len(quorum.Voters)
	slices.Sort(quorum.Voters)
	for _, id := range quorum.Voters {
		if s.addresses[id] == "" {
			s.spec.Existing = append(s.spec.Existing, history.Node{ID: id, Name: s.nameOf(id, "controller"), Controller: true})
			if s.addresses[id] = quorum.Endpoints[id]; s.addresses[id] == "" {
				s.addresses[id] = s.voterAddresses(ctx)[id]
			}
		}
	}
	return nil
}

// voterAddresses is for a Kafka before 3.9, whose quorum does not tell them.
func (s *site) voterAddresses(ctx context.Context) map[int32]string {
	config, _ := s.config(ctx, s.spec.Existing[0].ID) // without it, they stay unknown
	return parseVoters(config["controller.quorum.voters"])
}

func (s *site) config(ctx context.Context, id int32) (map[string]string, error) {
	config, _, err := broker.ReadConfig(ctx, s.client, kmsg.ConfigResourceTypeBroker, strconv.Itoa(int(id)))
	return config, err
}

func (s *site) listing(id int32) (scenario.Host, bool) {
	if s.Inventory != nil {
		if i := slices.IndexFunc(s.Inventory.Hosts, func(host scenario.Host) bool { return host.ID == id }); i >= 0 {
			return s.Inventory.Hosts[i], true
		}
	}
	return scenario.Host{}, false
}

func (s *site) nameOf(id int32, role string) string {
	host, _ := s.listing(id)
	return cmp.Or(host.Name, fmt.Sprintf("%s-%d", role, id))
}

func (s *site) attach() (*broker.Cluster, error) {
	return broker.Attach(s.spec, broker.Existing{
		Dial: s.Login.Dial, ClientOptions: s.Login.Login(), Topic: ownTopic, Hosts: s.hosts, QuorumHidden: s.quorumHidden != nil, Leave: s.leave,
	})
}

// leave undoes whatever is left, and then looks. Only a drill that has claimed the cluster may.
func (s *site) leave() error {
	ctx := context.Background()
	var clean bool
	s.proof, clean = s.crew.sweep(ctx)
	if err := s.deleteTopic(ctx); err != nil {
		s.proof, clean = append(s.proof, fmt.Sprintf("The topic %s was not seen to go (%v). Delete it, or run `ackproof drill --heal`.", ownTopic, err)), false
	} else {
		s.proof = append(s.proof, "The topic "+ownTopic+" was deleted, and the cluster no longer lists it.")
	}
	if s.Manual {
		s.proof = append(s.proof, "ackproof changed nothing on the hosts. Each fault's own proof says whether its node was seen to answer again.")
	}
	if !clean {
		return fmt.Errorf("%w: %s", broker.ErrLeftovers, strings.Join(s.proof, " "))
	}
	return nil
}

func (s *site) deleteTopic(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, askPatience)
	defer cancel()
	for {
		attempt, cancel := context.WithTimeout(ctx, answerPatience)
		_, err := s.admin.DeleteTopic(attempt, ownTopic)
		if err == nil || errors.Is(err, kerr.UnknownTopicOrPartition) {
			var p picture
			if p, err = listPartitions(attempt, s.client); err == nil && p.hasTopic() {
				err = errors.New("it is still listed")
			}
		}
		if cancel(); err == nil || errors.Is(err, kerr.TopicAuthorizationFailed) || errors.Is(err, kerr.TopicDeletionDisabled) || !clock.Sleep(ctx, 200*time.Millisecond) {
			return err
		}
	}
}

func (p picture) hasTopic() bool {
	return slices.ContainsFunc(p.partitions, func(state history.PartitionState) bool { return state.Topic == ownTopic })
}

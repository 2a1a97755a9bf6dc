package broker

import (
	"context"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/internal/backend"
)

const quorumFetchTimeoutKey = "controller.quorum.fetch.timeout.ms"

// brokerOnlyConfig is what the lab adds on a broker of that version that is not also a controller.
//
// In Kafka 4.2 to 4.4, such a broker's Raft thread takes a whole core once its fetch timeout has passed, which starves
// the lab's other nodes. Those versions do nothing else with that timeout on a broker.
func (s Spec) brokerOnlyConfig(version string) map[string]string {
	const key = quorumFetchTimeoutKey
	loops := dist.AtLeast(version, "4.2") && !dist.AtLeast(version, "4.5")
	allVote := s.Combined && s.Brokers <= s.Controllers
	setByUser := s.Config[key] != "" || s.Files.sets(key) || s.NextFiles.sets(key)
	// A lab on 127.0.0.1 can be imported, and an import takes a broker's value for the controllers' too.
	if !loops || allVote || setByUser || s.Timers != "short" || s.Loopback {
		return nil
	}
	return map[string]string{key: "3600000"}
}

// ReadSettings leaves out the brokers' long fetch timeout, which reports would take for that of the controllers.
func (c *labCluster) ReadSettings(ctx context.Context) (backend.Settings, error) {
	settings, err := c.kafkaCluster.ReadSettings(ctx)
	first, next := c.lab.kafka.Version, c.lab.next.Version
	setByLab := c.spec.brokerOnlyConfig(first) != nil || c.spec.brokerOnlyConfig(next) != nil
	for _, n := range c.labNodes {
		if setByLab && !n.Controller {
			delete(settings.Brokers[n.ID], quorumFetchTimeoutKey)
		}
	}
	return settings, err
}

// Package scenario reads and checks scenario files, and holds the built-in ones. docs/scenarios.md has the format.
//
// Parse is the place to start. It decodes a file, applies the command line's flags and the user's own Kafka
// configuration files to it, and checks the result.
package scenario

import (
	"slices"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/app"
	"github.com/ackproof/ackproof/internal/site"
	"github.com/ackproof/ackproof/nemesis"
	"github.com/ackproof/ackproof/workloads"
)

// Scenario is a cluster, the cases that load it, and the steps that they all go through.
type Scenario struct {
	Name        string
	Description string
	// NeedsKafka is the oldest version that can run it, or empty.
	NeedsKafka string
	// Kafka is what the cluster starts on, and To is the version that its upgrade steps go to.
	Kafka   dist.Source
	To      string
	Cluster broker.Spec
	Cases   []Case
	Steps   []Step
	// Patience is the timeout of each of warm-up, recovery and drain, and of a final read that makes no progress.
	Patience time.Duration
	// Budget makes the scenario a drill, unless it is zero.
	Budget Budget
	// Site makes it a drill across two clusters, each like Cluster. It then has no Steps.
	Site *site.Spec

	// Text is the file as it was read, before the Overrides were applied.
	Text      []byte
	Overrides Overrides
	// Notes are sentences on how the scenario was adapted to the version and to the user's files.
	Notes []string
	// Needs is what the steps need of an application.
	Needs app.Needs

	// clusterSettings are what the user's files say about the cluster as a whole, such as its feature levels.
	clusterSettings []Setting
}

// Case is one topic and its workload. Each gets a run directory and a verdict of its own.
type Case struct {
	Name     string         `yaml:"name"`
	Topic    Topic          `yaml:"topic"`
	Workload workloads.Spec `yaml:"workload"`
	// Expect lists the kinds of anomaly that the run must show, and Allow lists those that it may.
	Expect []string `yaml:"expect"`
	Allow  []string `yaml:"allow"`
	// Fixed lists the settings that the scenario depends on, which the user's files do not change.
	Fixed []string `yaml:"fixed"`

	// Given lists every setting in the user's files, and whether it was applied.
	Given []Setting `yaml:"-"`
	// Cell is the case's place in the durability matrix, or nil.
	Cell *history.Cell `yaml:"-"`
}

func (c Case) fixes(path string) bool { return slices.Contains(c.Fixed, path) }

// Facilities lists what the scenario's faults need of the kernel.
func (s *Scenario) Facilities() []*nemesis.Facility {
	var needs []*nemesis.Facility
	for _, step := range s.Steps {
		if step.Kind.Needs != nil && !slices.Contains(needs, step.Kind.Needs) {
			needs = append(needs, step.Kind.Needs)
		}
	}
	return needs
}

package scenario

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/ackproof/ackproof/internal/app"
	"github.com/ackproof/ackproof/nemesis"
	"github.com/ackproof/ackproof/workloads"
)

// applicationPatience is the default patience with an application, whose client may take a minute to notice a failover.
const applicationPatience = 90 * time.Second

// replaceWorkload puts the user's application in the place of a case's workload. Only the rate stays, for the feed.
func (s *Scenario) replaceWorkload(c *Case) {
	own := c.Workload
	// A control that gets its anomalies from its own clients' settings would otherwise excuse them in the application.
	weakClients := !own.Idempotent() || own.Commit == "auto"
	fixesClients := slices.ContainsFunc(c.Fixed, func(path string) bool { return strings.HasPrefix(path, "workload.") })
	if weakClients && fixesClients && len(c.Expect) > 0 {
		c.Expect, c.Allow = nil, nil
		if c.Name == s.Name {
			s.Notes = append(s.Notes,
				"The application runs with its own settings, so no anomaly is expected or allowed.")
		}
	}
	c.Workload = workloads.DefaultSpec()
	c.Workload.Kind = app.Kind
	c.Workload.Application = s.Overrides.Application
	c.Workload.Rate = own.Rate
	if c.Workload.Application.Output == "" { // Otherwise a consumer of ours must watch the output.
		c.Workload.Consumers = min(own.Consumers, 1)
	}
}

// keepOneCase merges cases that differed only in the workloads which the application has replaced.
func (d *decoder) keepOneCase(s *Scenario, line int) error {
	first := s.Cases[0]
	for _, c := range s.Cases[1:] {
		if !reflect.DeepEqual(c.Topic, first.Topic) || !slices.Equal(c.Expect, first.Expect) ||
			!slices.Equal(c.Allow, first.Allow) {
			return d.errorAt(line, "an application runs on one topic, and these cases differ in their topics or "+
				"anomalies; put each in a scenario of its own")
		}
	}
	if len(s.Cases) > 1 {
		s.Notes = append(s.Notes, fmt.Sprintf("The application takes the place of all %d cases.", len(s.Cases)))
	}
	first.Name = s.Name
	s.Cases = []Case{first}
	return nil
}

// serveApplication has the brokers served on 127.0.0.1, where an application can reach them.
func (s *Scenario) serveApplication() {
	if application := s.Overrides.Application; application != nil {
		s.Cluster.Loopback = true
		s.Cluster.FirstPort = application.Port
	}
}

// checkFaultSuitsApplication notes what the fault needs of the application, which shows only once it runs.
func (r *stepReader) checkFaultSuitsApplication(kind nemesis.Kind, request string) error {
	if kind.Group {
		return r.errorOn("fault", "%s acts on ackproof's own consumers; for an application, use app-kill", kind.Name)
	}
	needs := &r.scenario.Needs
	needs.Group = needs.Group || request == "offset-commit"
	needs.Transactions = needs.Transactions || request == "commit" || request == "abort"
	return nil
}

// LacksApplication says that a step acts on the user's application, and that none was given.
func (s *Scenario) LacksApplication() bool {
	return s.Needs.Application && s.Overrides.Application == nil
}

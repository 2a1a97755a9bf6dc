package lint

import (
	"context"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/internal/clientauth"
	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/survey"
	"github.com/ackproof/ackproof/internal/text"
)

// Cluster judges a live cluster by its effective values, without changing it. A target that is not the zero Version
// also finds the keys that it has removed.
func Cluster(ctx context.Context, target Version, auth clientauth.Settings, bootstrap ...string) (*Result, error) {
	snapshot, err := survey.Take(ctx, auth, bootstrap...)
	if err != nil {
		return nil, err
	}
	return lintSnapshot(snapshot, target), nil
}

func lintSnapshot(s *kafkaconf.Snapshot, target Version) *Result {
	all := &findings{inconclusive: len(s.Brokers) == 0}
	// A live cluster shows its effective values, so none of these hides a setting that decides loss.
	for _, why := range s.Cluster.Unread {
		all.add(kafkaconf.Setting{}, Finding{Rule: "reading", Risk: Note, Problem: "not read: " + why})
	}
	all.checkSnapshot(s, target)
	kafka := ""
	if target.given() {
		kafka = target.String()
	}
	return all.result(kafka, describedScope(s, nil))
}

// describedScope says what was judged of a cluster, and which kinds of settings the other files added.
func describedScope(s *kafkaconf.Snapshot, inFiles []string) string {
	scope := text.Counted(len(s.Brokers), "broker") + " and " + text.Counted(len(s.Topics), "topic")
	if len(inFiles) == 0 {
		return scope + ", but no clients or dedicated controllers"
	}
	return scope + ", and the other files' " + strings.Join(inFiles, ", ") + " settings"
}

// checkSavedSnapshot judges an import or the output of Kafka's tools, and takes what it judged out of the config.
func (l *fileLinter) checkSavedSnapshot(target Version) {
	c, s := l.config, l.config.Snapshot
	if s == nil {
		return
	}
	l.checkSnapshot(s, target)
	l.inconclusive = l.inconclusive || len(s.Cluster.Unread) > 0 || len(s.JudgedBrokers())+len(s.Topics) == 0
	fromOtherFile := func(setting kafkaconf.Setting) bool { return !s.Holds(setting.File) }
	c.Nodes = slices.DeleteFunc(c.Nodes, func(n kafkaconf.Node) bool {
		return s.Holds(n.File) && !slices.ContainsFunc(n.Settings, fromOtherFile)
	})
	c.Topics = slices.DeleteFunc(c.Topics, func(t kafkaconf.Topic) bool { return s.Holds(t.File) })
}

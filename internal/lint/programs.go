package lint

import (
	"slices"

	"github.com/ackproof/ackproof/internal/kafkaconf"
)

// programTopic judges the topics that Streams, Connect, MirrorMaker or a binder creates for itself.
func (j *fileJudge) programTopic(topic kafkaconf.ProgramTopic) {
	replicas := valueOf(topic.Replicas)
	if !replicas.set && replicas.Value == "" {
		replicas.Value = "-1"
		if !j.version.atLeast(3, 0) {
			replicas.Value = "1"
		}
	}
	fix := "set " + replicas.Name() + "=3, and reassign the topics that exist"
	brokerGiven := slices.ContainsFunc(j.config.Nodes, func(n kafkaconf.Node) bool { return n.Broker })
	switch count := replicas.number(); {
	case replicas.Unresolved:
		j.unresolved(replicas.Setting, !topic.Rebuilt)
	case count == -1 && !brokerGiven:
		j.add(replicas.Setting, Finding{
			Rule: "replication", Risk: Note, Fix: "set " + replicas.Name() + "=3, or lint it together with the brokers' file",
			Problem: replicas.String() + ": " + topic.Holds + " get the cluster's default.replication.factor, which Kafka leaves at 1",
		})
	case count == 1 && !topic.Rebuilt:
		j.add(replicas.Setting, Finding{
			Rule: "replication", Risk: Loss, Fix: fix,
			Problem: replicas.String() + ": " + topic.Holds + " have one replica, and are lost with one broker's disk",
		})
	case count == 1:
		j.add(replicas.Setting, weakInternalTopic(replicas.String(), topic.Holds, fix))
	case count == 2:
		j.add(replicas.Setting, fewReplicas(replicas.String()+" for "+topic.Holds, count, fix))
	}
	j.enoughBrokers(replicas)
	j.programTopicSettings(topic, replicas.number())
}

func (j *fileJudge) programTopicSettings(topic kafkaconf.ProgramTopic, replicas int) {
	for _, key := range []string{minISRKey, uncleanKey} {
		s, ok := kafkaconf.Last(topic.Settings, key)
		own := valueOf(s)
		fact := own.String() + " for " + topic.Holds
		var f Finding
		switch {
		case !ok:
			continue
		case s.Unresolved:
			j.unresolved(s, !topic.Rebuilt)
			continue
		case key == uncleanKey && s.Value == "true":
			f = uncleanElection(fact, "ackproof run unclean-election")
			f.Fix = "set " + s.Name() + "=false"
		case key == minISRKey && own.number() == 1:
			f = minISROne(fact, "ackproof run min-isr1-disk-loss")
			f.Fix = "set " + s.Name() + "=2, with 3 replicas"
		case key == minISRKey && leavesNoSpare(own.number(), replicas, j.version):
			f = minISRTooHigh(fact, own.number(), replicas, j.version, "")
		default:
			continue
		}
		if topic.Rebuilt {
			f.Risk = Availability
		}
		j.add(s, f)
	}
}

// inProfile runs rules for one Spring profile. What they find names the profile, unless it was found before, and a
// dormant profile can neither fail the files nor leave them in doubt.
func (j *fileJudge) inProfile(profile kafkaconf.Profile, rules func()) {
	first, unknown := len(j.list), j.unknown
	rules()
	if profile.Name == "" {
		for _, f := range j.list[first:] {
			j.reported[statementOf(f)] = true
		}
		return
	}
	found := slices.Clone(j.list[first:])
	j.list = j.list[:first]
	for _, f := range found {
		if j.reported[statementOf(f)] || profile.Dormant && f.Risk == Note {
			continue
		}
		j.reported[statementOf(f)] = !profile.Dormant
		if profile.Dormant {
			f.Risk, f.Command = Note, ""
			f.Problem = "with the profile " + profile.Name + ", which is not active, " + f.Problem
		} else {
			f.Problem = "with the profile " + profile.Name + ", " + f.Problem
		}
		j.list = append(j.list, f)
	}
	if profile.Dormant {
		j.unknown = unknown
	}
}

// statement is what a finding says, and where.
type statement struct {
	file, problem string
	line          int
}

func statementOf(f Finding) statement { return statement{f.File, f.Problem, f.Line} }

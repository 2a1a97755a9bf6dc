package lint

import (
	"slices"

	"github.com/ackproof/ackproof/internal/kafkaconf"
)

// checkProgramTopic judges the topics that Streams, Connect, MirrorMaker or a binder creates for itself.
func (l *fileLinter) checkProgramTopic(topic kafkaconf.ProgramTopic) {
	replicas := valueOf(topic.Replicas)
	if !replicas.set && replicas.Value == "" {
		replicas.Value = "-1"
		if !l.version.atLeast(3, 0) {
			replicas.Value = "1"
		}
	}
	fix := "set " + replicas.Name() + "=3, and reassign the topics that exist"
	brokerGiven := slices.ContainsFunc(l.config.Nodes, isBroker)
	switch count := replicas.Number(); {
	case replicas.Unresolved:
		l.addUnresolved(replicas.Setting, !topic.Rebuilt)
	case count == -1 && !brokerGiven:
		l.add(replicas.Setting, Finding{
			Rule: "replication", Risk: Note,
			Problem: replicas.String() + ": " + topic.Holds +
				" get the cluster's default.replication.factor, which Kafka leaves at 1",
			Fix: "set " + replicas.Name() + "=3, or lint it together with the brokers' file",
		})
	case count == 1 && !topic.Rebuilt:
		l.add(replicas.Setting, Finding{
			Rule: "replication", Risk: Loss, Fix: fix,
			Problem: replicas.String() + ": " + topic.Holds + " have one replica, and are lost with one broker's disk",
		})
	case count == 1:
		l.add(replicas.Setting, weakInternalTopic(replicas.String(), topic.Holds, fix))
	case count == 2:
		l.add(replicas.Setting, fewReplicas(replicas.String()+" for "+topic.Holds, count, fix))
	}
	l.checkEnoughBrokers(replicas)
	l.checkProgramTopicSettings(topic, replicas.Number())
}

func (l *fileLinter) checkProgramTopicSettings(topic kafkaconf.ProgramTopic, replicas int) {
	for _, key := range []string{minISRKey, uncleanKey} {
		s, ok := kafkaconf.Last(topic.Settings, key)
		own := valueOf(s)
		fact := own.String() + " for " + topic.Holds
		var f Finding
		switch {
		case !ok:
			continue
		case s.Unresolved:
			l.addUnresolved(s, !topic.Rebuilt)
			continue
		case key == uncleanKey && s.Value == "true":
			f = uncleanElection(fact, runCommand(uncleanControl))
			f.Fix = "set " + s.Name() + "=false"
		case key == minISRKey && own.Number() == 1:
			f = minISROne(fact, runCommand(minISRControl))
			f.Fix = "set " + s.Name() + "=2, with 3 replicas"
		case key == minISRKey && leavesNoSpare(own.Number(), replicas, l.version):
			f = minISRTooHigh(fact, own.Number(), replicas, l.version, "")
		default:
			continue
		}
		if topic.Rebuilt {
			f.Risk = Availability
		}
		l.add(s, f)
	}
}

// inProfile runs rules for one Spring profile. A finding names the profile, and is dropped if it was reported before.
// An inactive profile can make the result neither fail nor be inconclusive.
func (l *fileLinter) inProfile(profile kafkaconf.Profile, rules func()) {
	first, wasInconclusive := len(l.list), l.inconclusive
	rules()
	if profile.Name == "" {
		for _, f := range l.list[first:] {
			l.reported[statementOf(f)] = true
		}
		return
	}
	found := slices.Clone(l.list[first:])
	l.list = l.list[:first]
	for _, f := range found {
		if l.reported[statementOf(f)] || profile.Inactive && f.Risk == Note {
			continue
		}
		l.reported[statementOf(f)] = !profile.Inactive
		if profile.Inactive {
			f.Risk, f.Command = Note, ""
			f.Problem = "with the profile " + profile.Name + ", which is not active, " + f.Problem
		} else {
			f.Problem = "with the profile " + profile.Name + ", " + f.Problem
		}
		l.list = append(l.list, f)
	}
	if profile.Inactive {
		l.inconclusive = wasInconclusive
	}
}

// statement is what a finding says, and where.
type statement struct {
	file, problem string
	line          int
}

func statementOf(f Finding) statement { return statement{f.File, f.Problem, f.Line} }

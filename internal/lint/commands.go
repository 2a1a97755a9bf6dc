package lint

import (
	"slices"

	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/text"
)

// A control is a built-in scenario that loses or duplicates data because of one unsafe setting.
const (
	minISRControl     = "min-isr1-disk-loss"
	acksControl       = "acks1-isolated-leader"
	uncleanControl    = "unclean-election"
	duplicatesControl = "retry-duplicates"
	autoCommitControl = "auto-commit-loss"
)

// withUserSettings has, for each control, the scenario that runs the same faults with the user's own settings.
var withUserSettings = map[string]string{
	minISRControl:     "lone-leader-loses-disk",
	acksControl:       "deposed-leader-takes-writes",
	uncleanControl:    "stale-replica-returns-first",
	duplicatesControl: "producer-resends-write",
	autoCommitControl: "consumer-dies-before-processing",
}

func runCommand(scenario string) string { return "ackproof run " + scenario }

// commandWithFiles returns the command that runs a scenario with the user's files. It leaves out a file in which one of
// the other settings would hide the value, such as the file of another broker.
func (l *fileLinter) commandWithFiles(scenario string, v value, others []kafkaconf.Setting) string {
	command := runCommand(scenario) + l.flags
	for _, path := range l.paths {
		hides := slices.ContainsFunc(others, func(s kafkaconf.Setting) bool {
			return s.File == path && s.Key == v.Key && s.Value != v.Value
		})
		if path == v.File || !hides {
			command += " --config " + text.Shell(path)
		}
	}
	return command
}

// demoCommand returns the command that shows what an unsafe value costs. It runs the control's faults with the user's
// files where that would show the risk, and else the control itself.
func (l *fileLinter) demoCommand(control string, v value, others []kafkaconf.Setting) string {
	switch {
	case control == minISRControl && !l.minISRFromControllers():
		// The scenario for the user's settings needs eligible leader replicas.
		return l.commandWithFiles(control, v, others)
	case control == uncleanControl && !l.version.atLeast(3, 9):
		return runCommand(control)
	case v.isKafkaDefault() && v.Key != minISRKey:
		// The lab's clients do not use the Java client's defaults.
		return runCommand(control)
	}
	return l.commandWithFiles(withUserSettings[control], v, others)
}

// topicDemoCommand falls back on the control where there are several topics, since a lab models only one.
func (l *fileLinter) topicDemoCommand(control string, v value) string {
	if len(l.config.Topics) > 1 {
		return runCommand(control)
	}
	return l.demoCommand(control, v, nil)
}

// Package app runs the user's own application, which may be any program that speaks to Kafka.
package app

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/capture"
	"github.com/ackproof/ackproof/internal/kafkawire"
)

// Kind is the kind of a workload that is an application.
const Kind = "application"

// These are replaced in the application's arguments.
const (
	bootstrapMark = "{bootstrap}"
	topicMark     = "{topic}"
)

// Spec is an application, and what ackproof may see of it. Each field but Command is the flag of that name.
type Spec struct {
	Command []string
	// Topic and Port are for an application that has them built in. Port is the first broker's.
	Topic string
	Port  int
	// ID says what names a record, as capture.ParseIDSource takes it.
	ID string
	// Accepted and Processed are regular expressions for lines of its output. Their one group is a record's ID.
	Accepted, Processed string
	// Feed is the template of the records that ackproof writes for it to consume.
	Feed string
	// Output is the topic to which it writes one record for each that it is fed.
	Output string
}

// Check refuses what cannot work, and says which flag to change.
func (s *Spec) Check() error {
	if len(s.Command) == 0 {
		return errors.New("the application has no command; give the program and its arguments after --")
	}
	if _, err := exec.LookPath(s.Command[0]); err != nil {
		return fmt.Errorf("the application %q cannot be run; give a program on the PATH, or the path of one that "+
			"is executable, and pass its arguments as separate words", s.Command[0])
	}
	if _, err := capture.ParseIDSource(s.ID); err != nil {
		return fmt.Errorf("--id %q is unknown; %w", s.ID, err)
	}
	if err := cmp.Or(checkPattern("--accepted", s.Accepted), checkPattern("--processed", s.Processed)); err != nil {
		return err
	}
	for _, topic := range []string{s.Topic, s.Output} {
		if err := kafkawire.CheckTopicName(topic); err != nil && topic != "" {
			return err
		}
	}
	switch {
	case s.Port < 0 || s.Port > 65000:
		return errors.New("--port takes 1 to 65000, since each further broker takes the next port")
	case s.Feed != "" && !strings.Contains(s.Feed, idMark):
		return errors.New(`--feed needs {id} in its template, as in '{"order":{id}}'`)
	case len(s.Feed) > maxFeedBytes:
		return fmt.Errorf("--feed takes a template of at most %d bytes", maxFeedBytes)
	case s.Feed == "" && s.ReportsProcessed():
		return errors.New("--processed and --output show when a fed record is done, so they need --feed")
	case s.Processed != "" && s.Output != "":
		return errors.New("give --processed or --output, not both")
	case s.Feed != "" && s.Output == "" && s.Accepted != "":
		return errors.New("with --feed, --accepted needs --output, the topic that the application writes to")
	case s.Output != "" && s.Output == s.Topic:
		return errors.New("--output must name another topic than --topic")
	}
	return nil
}

func checkPattern(flag, pattern string) error {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return fmt.Errorf("%s is not a regular expression in Go's syntax (%w)", flag, err)
	}
	if pattern != "" && compiled.NumSubexp() != 1 {
		return fmt.Errorf(`%s needs exactly one group, around the ID, as in 'order (\S+)'; write any other as (?:...)`,
			flag)
	}
	return nil
}

// Topics lists the topics to judge. The first has the given name, unless the application has its own built in.
func (s *Spec) Topics(name string) []string {
	if name == s.Output {
		name += "-input"
	}
	topics := []string{cmp.Or(s.Topic, name)}
	if s.Output != "" {
		topics = append(topics, s.Output)
	}
	return topics
}

// ReportsProcessed says whether the application shows when it is done with a fed record.
func (s *Spec) ReportsProcessed() bool { return s.Processed != "" || s.Output != "" }

// idFlag is the value of --id. Where IDs must be matched, the default is a record's whole value.
func (s *Spec) idFlag() string {
	if s.Accepted != "" || s.Output != "" {
		return cmp.Or(s.ID, "value")
	}
	return s.ID
}

// IDSource says what names the application's own records. The spec must have been checked.
func (s *Spec) IDSource() capture.IDSource {
	source, _ := capture.ParseIDSource(s.idFlag())
	return source
}

// Describe returns what the history keeps of the spec.
func (s *Spec) Describe() history.Application {
	return history.Application{
		Command:          s.shownCommand(),
		ID:               s.idFlag(),
		ReportsAccepted:  s.Accepted != "",
		Fed:              s.Feed != "",
		ReportsProcessed: s.ReportsProcessed(),
		OutputTopic:      s.Output,
	}
}

// Flags returns the spec as the end of a command line, with whatever may be a secret masked.
func (s *Spec) Flags() []string {
	var argv []string
	add := func(flag, value string) {
		if value != "" {
			argv = append(argv, flag, value)
		}
	}
	add("--topic", s.Topic)
	if s.Port != 0 {
		add("--port", strconv.Itoa(s.Port))
	}
	add("--id", s.ID)
	add("--accepted", s.Accepted)
	add("--feed", s.Feed)
	add("--processed", s.Processed)
	add("--output", s.Output)
	return append(append(argv, "--"), s.shownCommand()...)
}

// Needs is what a scenario's steps need of an application.
type Needs struct {
	// Application says that they need one at all, because a fault acts on it.
	Application bool
	// Group and Transactions are what it must use, if the workload is one.
	Group, Transactions bool
}

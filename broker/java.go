package broker

import (
	"context"
	"fmt"
	"regexp"
	"strconv"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/internal/host"
)

// javaFacts are what the lab needs to know of the Java that its nodes run.
type javaFacts struct {
	Major int
	// WritesArchive is false before Java 13, and for a Java that was installed without its base class archive.
	// Such a Java refuses to start when it is asked to write one.
	WritesArchive bool
}

var javaVersionLine = regexp.MustCompile(`version "(?:1\.)?(\d+)`)

// inspectJava runs the lab's Java on a node, the first time that it is used.
func (l *Lab) inspectJava(ctx context.Context) (javaFacts, error) {
	return cachedJSON(ctx, "java-"+host.Key(l.kafka.Key), func() (facts javaFacts, err error) {
		err = l.withMachine(ctx, func(m *machine) error {
			facts, err = tryJava(ctx, m, l.kafka.Java)
			return err
		})
		return facts, err
	})
}

func tryJava(ctx context.Context, m *machine, java string) (javaFacts, error) {
	var facts javaFacts
	noteVersion := func(line string) {
		if found := javaVersionLine.FindStringSubmatch(line); found != nil {
			facts.Major, _ = strconv.Atoi(found[1]) // The pattern matches only digits.
		}
	}
	for _, flags := range [][]string{{"-XX:ArchiveClassesAtExit=test.jsa", "-version"}, {"-version"}} {
		process, err := m.spawn(ctx, append([]string{java}, flags...), noteVersion)
		if err != nil {
			return javaFacts{}, err
		}
		code, err := process.Wait(ctx)
		if err != nil {
			return javaFacts{}, err
		}
		if code == 0 {
			facts.WritesArchive = len(flags) > 1
			return facts, nil
		}
	}
	return javaFacts{}, fmt.Errorf("%s -version fails on a node; check that Java", java)
}

// checkJava says why the nodes' Java cannot run that version of Kafka.
func (l *Lab) checkJava(version string) error {
	if needed := dist.JavaNeeded(version); l.java.Major < needed {
		return fmt.Errorf("%w: Kafka %s needs Java %d or later, and the nodes have Java %d; "+
			"name a newer one in JAVA_HOME",
			dist.ErrNoToolchain, version, needed, l.java.Major)
	}
	return nil
}

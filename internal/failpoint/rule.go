package failpoint

import (
	"bufio"
	"fmt"
	"io"
	"net/netip"
	"strings"
	"time"
)

// Action is what a rule does at its point.
type Action string

// The actions, as a scenario names them.
const (
	Crash   Action = "crash"
	Stall   Action = "stall"
	IOError Action = "io-error"
)

// Listener is where Byteman takes rules. It has no authentication, and so must stay on the node's loopback.
var Listener = netip.MustParseAddrPort("127.0.0.1:9091")

// AgentFlag makes a JVM run Byteman, with the rules of a script in force before Kafka's first line runs.
// No rule is about an overriding method, and looking for those would have Byteman read the parents of every class.
func AgentFlag(jar, script string) string {
	const noOverriding = "org.jboss.byteman.skip.overriding.rules=true"
	return fmt.Sprintf("-javaagent:%s=listener:true,address:%s,port:%d,script:%s,prop:%s",
		jar, Listener.Addr(), Listener.Port(), script, noOverriding)
}

// Rule is an action at a point.
type Rule struct {
	// ID is unique among the rules that a node has ever had.
	ID     int
	Point  Point
	Action Action
	// Delay is how long Stall holds each thread that reaches the point.
	Delay  time.Duration
	Topics []string
}

// EndsProcess says whether Kafka may exit when the rule fires, as it does when its only log directory fails.
func (r Rule) EndsProcess() bool { return r.Action != Stall }

// Gate is a file in Kafka's working folder, without whose content the rule does not fire. Emptying it disarms even a
// JVM that is paused.
func (r Rule) Gate() string { return fmt.Sprintf("failpoint-%d", r.ID) }

// Marker is what the JVM prints when the rule fires. Nothing else is proof, since a bad rule fails in silence.
func (r Rule) Marker() string {
	return fmt.Sprintf("ackproof: failpoint %d fired: %s at %s", r.ID, r.Action, r.Point.Name)
}

// Script is the rule in Byteman's language.
func (r Rule) Script() string {
	var topics []string
	for _, topic := range r.Topics {
		topics = append(topics, strings.ReplaceAll(r.Point.condition, "{topic}", topic))
	}
	condition := "gate.length() > 0"
	if r.Point.condition != "" {
		condition = "((" + strings.Join(topics, ") || (") + ")) && " + condition
	}
	// Only a stall reports just once. Otherwise one thread could end the JVM before the first had reported.
	report := fmt.Sprintf("traceln(%q)", r.Marker())
	var action string
	switch r.Action {
	case Crash:
		action = report + "; killJVM(137)"
	case Stall:
		action = fmt.Sprintf("flag(%q) && %s; delay(%d)", r.Gate(), report, r.Delay.Milliseconds())
	case IOError:
		action = report + `; throw new java.io.IOException("thrown by an ackproof failpoint")`
	}
	const script = `RULE %[1]s
CLASS %s
METHOD %s
%s
BIND gate = new java.io.File(%[1]q)
IF %[5]s
DO %s
ENDRULE
`
	return fmt.Sprintf(script, r.Gate(), r.Point.class, r.Point.method, r.Point.location, condition, action)
}

// Load has the JVM behind a connection to its Listener install the rule.
func (r Rule) Load(listener io.ReadWriter) error { return r.send(listener, "LOAD") }

// Delete takes the rule out of the JVM's code again.
func (r Rule) Delete(listener io.ReadWriter) error { return r.send(listener, "DELETE") }

func (r Rule) send(listener io.ReadWriter, command string) error {
	const request = "%[1]s\nSCRIPT %s\n%sENDSCRIPT\nEND%[1]s\n"
	if _, err := fmt.Fprintf(listener, request, command, r.Gate(), r.Script()); err != nil {
		return err
	}
	for lines := bufio.NewScanner(listener); lines.Scan(); {
		switch line := lines.Text(); {
		case line == "OK":
			return nil
		case strings.HasPrefix(line, "ERROR"), strings.HasPrefix(line, "EXCEPTION"):
			return fmt.Errorf("the answer of Byteman was %q", line)
		}
	}
	return io.ErrUnexpectedEOF
}

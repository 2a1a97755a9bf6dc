package broker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/failpoint"
	"github.com/ackproof/ackproof/internal/wire"
)

// failpointScript holds the rules that are armed when Kafka starts.
const failpointScript = "failpoints.btm"

// ErrNoByteman means that Byteman could not be fetched, so failpoints cannot run.
var ErrNoByteman = errors.New("failpoints need Byteman")

// armedRule is a failpoint on one node, until it is disarmed. It outlasts restarts of Kafka.
type armedRule struct {
	failpoint.Rule
	node *labNode
	// fired is guarded by the node's mutex.
	fired bool
}

func (l *Lab) installByteman(ctx context.Context) error {
	if l.byteman != "" {
		return nil
	}
	jar, err := dist.BytemanJar(ctx)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoByteman, err)
	}
	l.byteman, err = l.runtime.Share(ctx, jar)
	return err
}

// failpointFlags writes the rules that the next process starts with. A cluster without failpoints needs no flag.
func (n *labNode) failpointFlags(ctx context.Context) ([]string, error) {
	if !n.owner.spec.Failpoints || n.mode() == zooKeeperServer {
		return nil, nil
	}
	var script []byte
	n.mu.Lock()
	for _, rule := range n.rules {
		script = append(script, rule.Script()...)
	}
	n.mu.Unlock()
	err := n.machine.write(ctx, wire.File{Path: failpointScript, Data: script})
	return []string{failpoint.AgentFlag(n.owner.lab.byteman, failpointScript)}, err
}

// noteFailpoint reads a line of Kafka's output. A rule that ends the process keeps it down until it is disarmed.
func (n *labNode) noteFailpoint(line string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, rule := range n.rules {
		if rule.fired || !strings.Contains(line, rule.Marker()) {
			continue
		}
		rule.fired = true
		if rule.EndsProcess() {
			n.downs++
			n.stopping, n.killedAt = true, time.Now()
		}
	}
}

func (c *labCluster) Arm(ctx context.Context, node int32, wanted failpoint.Rule) (backend.Failpoint, error) {
	n := c.labNode(node)
	wanted.ID = int(c.rulesArmed.Add(1))
	rule := &armedRule{Rule: wanted, node: n}
	n.mu.Lock()
	n.rules = append(n.rules, rule)
	n.mu.Unlock()

	// The gate opens last, so that no crash comes between the rule and Byteman's answer.
	err := Await(ctx, func() error {
		if !n.Running() {
			return nil
		}
		return n.callByteman(ctx, rule.Load)
	})
	return rule, errors.Join(err, n.machine.write(ctx, wire.File{Path: rule.Gate(), Data: []byte("armed")}))
}

func (n *labNode) callByteman(ctx context.Context, request func(io.ReadWriter) error) error {
	_, listener, err := wire.Dial.Open(ctx, n.agent, failpoint.Listener)
	if err != nil {
		return err
	}
	defer listener.Close()
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	return request(listener)
}

func (r *armedRule) Fired() bool {
	r.node.mu.Lock()
	defer r.node.mu.Unlock()
	return r.fired
}

func (r *armedRule) Disarm(ctx context.Context) error {
	n := r.node
	if err := n.machine.write(ctx, wire.File{Path: r.Gate()}); err != nil {
		return err
	}
	// A thread that had passed the gate reports within this time. A JVM that does not answer keeps a harmless rule.
	const lastReport = 200 * time.Millisecond
	deleting, cancel := context.WithTimeout(ctx, lastReport)
	defer cancel()
	_ = n.callByteman(deleting, r.Delete)
	if r.EndsProcess() && !r.Fired() {
		<-deleting.Done()
	}

	n.mu.Lock()
	n.rules = slices.DeleteFunc(n.rules, func(other *armedRule) bool { return other == r })
	holdsNodeDown := r.fired && r.EndsProcess()
	n.mu.Unlock()
	if !holdsNodeDown {
		return nil
	}
	// A broker with a failed log directory may still run, and never uses that directory again.
	_, err := n.Down(ctx, backend.Kill)
	return errors.Join(err, n.Up(ctx), n.Up(ctx))
}

package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ackproof/ackproof/history"
)

// timer is one of the cluster's time-outs, with its effective value or else Kafka's default.
type timer struct {
	key   string
	value time.Duration
	// read is false if the value is the default, because the run did not record the setting.
	read bool
}

const (
	kraftSession     = "broker.session.timeout.ms"
	zooKeeperSession = "zookeeper.session.timeout.ms"
)

// timerOf prefers a controller's value, which is the one that governs sessions and the quorum.
func timerOf(run *history.Run, key string, kafkaDefault time.Duration) timer {
	found := timer{key: key, value: kafkaDefault}
	for _, n := range run.Nodes {
		if millis, err := strconv.Atoi(n.Config[key]); err == nil && (n.Controller || !found.read) {
			found.value = time.Duration(millis) * time.Millisecond
			found.read = true
		}
	}
	return found
}

func (t timer) String() string {
	if !t.read {
		return fmt.Sprintf("%s, which was not read and is %d by default", t.key, t.value.Milliseconds())
	}
	return t.setTo(t.value)
}

func (t timer) setTo(value time.Duration) string {
	return fmt.Sprintf("%s=%d", t.key, value.Milliseconds())
}

func withZooKeeper(run *history.Run) bool {
	return slices.ContainsFunc(run.Nodes, func(n history.Node) bool {
		return n.ZooKeeper || (n.Config["zookeeper.connect"] != "" && n.Config["process.roles"] == "")
	})
}

func sessionOf(run *history.Run) timer {
	if withZooKeeper(run) {
		return timerOf(run, zooKeeperSession, 18*time.Second)
	}
	return timerOf(run, kraftSession, 9*time.Second)
}

// ifZooKeeper returns a sentence for a cluster that showed neither a quorum nor ZooKeeper, and otherwise "".
func ifZooKeeper(run *history.Run) string {
	runsKRaft := func(n history.Node) bool { return n.Controller || n.Config["process.roles"] != "" }
	withKRaft := run.Features["metadata.version"] > 0 || strings.HasPrefix(run.Kafka, "4.") ||
		slices.ContainsFunc(run.Nodes, runsKRaft)
	if withKRaft || withZooKeeper(run) {
		return ""
	}
	return " If the cluster uses ZooKeeper, the setting is " + zooKeeperSession + "."
}

// requestTimeout returns the client's request time-out, or zero if that is not known.
func requestTimeout(w history.Workload) time.Duration {
	if timeout, err := time.ParseDuration(w.Settings["request-timeout"]); err == nil {
		return timeout
	}
	millis, _ := strconv.Atoi(w.Settings["request.timeout.ms"])
	return time.Duration(millis) * time.Millisecond
}

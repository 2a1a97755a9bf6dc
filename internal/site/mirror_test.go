package site

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/history"
)

const usersFile = "\ufeffclusters = west, east, north\r\n" + `east.bootstrap.servers=kafka-east.example.com:9093
west.bootstrap.servers=kafka-west.example.com:9093
east.sasl.jaas.config=PlainLoginModule required password="hunter2";
west.producer.ssl.keystore.password=hunter2
east->west.enabled=true
east->west.topics=orders.*
east->west.offset.lag.max=5
east->west.refresh.topics.interval.seconds=600
east->north.offset.lag.max=7
north.producer.acks=1
west.producer.acks=1
west.exactly.once.source.support=enabled
replication.factor=5
tasks.max=1
tasks.max=4
emit.checkpoints.interval.seconds=${INTERVAL}
`

func readFile(t *testing.T, content string) (*MirrorFile, []string, error) {
	t.Helper()
	dir := t.TempDir()
	mirror, other := filepath.Join(dir, "mm2.properties"), filepath.Join(dir, "producer.properties")
	for path, content := range map[string]string{mirror: content, other: "acks=all\n"} {
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return ReadMirrorFile([]string{other, mirror})
}

func TestTheLabRunsTheUsersFlowBetweenItsOwnClusters(t *testing.T) {
	file, others, err := readFile(t, usersFile)
	if err != nil || len(others) != 1 {
		t.Fatalf("got %v, %v", others, err)
	}
	m := Mirror{File: file, Config: map[string]string{"sync.group.offsets.enabled": "true"}}
	forward, back := m.Flow(3, Primary, "ours.*"), m.Flow(3, Standby, "ours.*")
	for key, want := range map[string]string{
		"primary->standby.offset.lag.max": "5", "primary->standby.topics": "ours.*", "standby.producer.acks": "1",
		"tasks.max": "4", "primary->standby.refresh.topics.interval.seconds": "1",
		"replication.factor": "", "sync.group.offsets.enabled": "", "emit.checkpoints.interval.seconds": "",
	} {
		reversed := strings.NewReplacer(Primary, Standby, Standby, Primary).Replace(key)
		if forward[key] != want || back[reversed] != want {
			t.Errorf("%s is %q, and %q on the way back; want %q", key, forward[key], back[reversed], want)
		}
	}
	for key, value := range forward {
		if line := key + value; strings.Contains(line, "example.com") || strings.Contains(line, "hunter2") {
			t.Errorf("the lab got %s=%s", key, value)
		}
	}
	if !m.CopiesExactlyOnce() {
		t.Error("exactly-once was not noticed")
	}
}

func TestEveryKeyOfTheUsersFileIsAccountedFor(t *testing.T) {
	file, _, err := readFile(t, usersFile)
	if err != nil {
		t.Fatal(err)
	}
	statuses := map[string]history.SettingStatus{}
	for _, given := range (Mirror{File: file}).Given(3) {
		statuses[given.Key] = given.Status
		if strings.Contains(given.Value, "hunter2") {
			t.Errorf("%s is not masked", given.Key)
		}
	}
	for key, want := range map[string]history.SettingStatus{
		"east.bootstrap.servers": history.Replaced, "east->west.topics": history.Replaced,
		"east->west.offset.lag.max": history.Applied, "east->north.offset.lag.max": history.Overridden,
		"north.producer.acks": history.Overridden, "replication.factor": history.Overridden,
		"emit.checkpoints.interval.seconds": history.Unresolved,
	} {
		if statuses[key] != want {
			t.Errorf("%s is %q, want %q", key, statuses[key], want)
		}
	}
}

func TestAFileWithNoFlowIsRefused(t *testing.T) {
	_, _, err := readFile(t, "clusters=a,b\na.bootstrap.servers=x:1\n")
	if err == nil || !strings.Contains(err.Error(), "a->b.enabled=true") {
		t.Errorf("got %v", err)
	}
}

package lint

import (
	"fmt"
	"strings"
	"testing"
)

// onRacks has one file for each broker.
func onRacks(settings string, racks ...string) []string {
	var files []string
	for i, rack := range racks {
		files = append(files, fmt.Sprintf("node.id=%d\nbroker.rack=%s\n%s", i, rack, settings))
	}
	return files
}

func rulesOf(result *Result) string {
	parts := []string{string(result.Verdict)}
	for _, f := range result.Findings {
		if part := fmt.Sprintf("%s %s", f.Risk, f.Rule); parts[len(parts)-1] != part {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "; ")
}

func TestRulesThatDependOnVersionFolderOrRack(t *testing.T) {
	const (
		unclean = safeServer + "unclean.leader.election.enable=true\n"
		kraft   = "process.roles=broker,controller\n"
		three   = "default.replication.factor=3\nmin.insync.replicas=2"
		four    = "default.replication.factor=4\nmin.insync.replicas=2"
	)
	for name, c := range map[string]struct {
		kafka string
		texts []string
		want  string
	}{
		"unclean on KRaft 3.8":   {"3.8.1", files(unclean + kraft), "pass; note unclean-election"},
		"unclean on KRaft 3.9":   {"3.9", files(unclean + kraft), "fail; loss unclean-election"},
		"unclean on ZooKeeper":   {"3.8.1", files(unclean + "zookeeper.connect=z:1"), "fail; loss unclean-election"},
		"unclean in either mode": {"3.8.1", files(unclean), "fail; loss unclean-election"},
		"unclean topic on KRaft 3.3": {
			"3.3", files(safeServer+kraft, topic+"{config: {unclean.leader.election.enable: true}}"),
			"pass; note unclean-election",
		},
		"one folder under /tmp":       {"", files(safeServer + "log.dirs=/data/a, /tmp//b"), "fail; loss log-dirs"},
		"in memory":                   {"", files(safeServer + "log.dir=/dev/shm"), "fail; loss log-dirs"},
		"metadata under /tmp":         {"", files(safeServer + "metadata.log.dir=/tmp/m"), "fail; loss log-dirs"},
		"log.dirs wins over log.dir":  {"", files(safeServer + "log.dir=/tmp/k\nlog.dirs=/tmpdata,/srv/tmp/k"), "pass"},
		"a whole file with no folder": {"", files(safeServer + "listeners=PLAINTEXT://:9092"), "pass; note log-dirs"},
		"three replicas on two racks": {"", onRacks(three, "a", "a", "b", "b"), "pass; availability two-racks"},
		"on three racks":              {"", onRacks(three, "a", "b", "c"), "pass"},
		"four replicas on two racks":  {"", onRacks(four, "a", "a", "b", "b"), "pass"},
		"four on two uneven racks":    {"", onRacks(four, "a", "a", "a", "b"), "pass; availability two-racks"},
	} {
		t.Run(name, func(t *testing.T) {
			expectSummary(t, lintTexts(t, c.kafka, c.texts...), rulesOf, c.want)
		})
	}
}

func TestInternalTopicBelowItsMinISR(t *testing.T) {
	for setting, want := range map[string]string{
		"offsets.topic.replication.factor=1":         "every offset commit is refused",
		"transaction.state.log.replication.factor=1": "every transaction is refused",
	} {
		if got := lintTexts(t, "3.6.2", safeServer+setting).String(); !strings.Contains(got, want) {
			t.Errorf("on 3.6, got %s", got)
		}
		if got := lintTexts(t, "3.7.0", safeServer+setting).String(); !strings.Contains(got, "one failed broker can") {
			t.Errorf("on 3.7, got %s", got)
		}
	}
}

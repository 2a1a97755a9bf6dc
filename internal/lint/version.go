package lint

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
)

// Version is a Kafka release. The zero Version is "not given".
type Version struct {
	major, minor, patch int
	suffix              string
}

var (
	newest        = Version{major: 4, minor: 4}
	lastZooKeeper = Version{major: 3, minor: 9, patch: 2}
	versionText   = regexp.MustCompile(`^v?(\d{1,3})\.(\d{1,3})(?:\.(\d{1,3})(-[\w.-]+)?)?$`)
)

// ParseVersion reads a version such as 3.9.2 or 4.1. It refuses those before 2.8.
func ParseVersion(text string) (Version, error) {
	match := versionText.FindStringSubmatch(text)
	if match == nil {
		return Version{}, fmt.Errorf("%q is not a Kafka version such as %s", text, newest)
	}
	v := Version{suffix: match[4]}
	v.major, _ = strconv.Atoi(match[1])
	v.minor, _ = strconv.Atoi(match[2])
	v.patch, _ = strconv.Atoi(match[3])
	if !v.atLeast(2, 8) {
		return Version{}, fmt.Errorf("%s is older than Kafka 2.8, the first that ackproof knows", text)
	}
	return v, nil
}

func (v Version) String() string {
	return fmt.Sprintf("%d.%d.%d%s", v.major, v.minor, v.patch, v.suffix)
}

func (v Version) given() bool { return v != Version{} }

func (v Version) atLeast(major, minor int) bool {
	return cmp.Or(cmp.Compare(v.major, major), cmp.Compare(v.minor, minor)) >= 0
}

// before reports whether v is known to be older than a release.
func (v Version) before(major, minor int) bool { return v.given() && !v.atLeast(major, minor) }

// dropped reports whether v no longer has a key that the release removed. An empty release removed nothing.
func (v Version) dropped(release string) bool {
	removal, err := ParseVersion(release)
	return err == nil && v.atLeast(removal.major, removal.minor)
}

// defaultOf returns Kafka's default for the keys that the rules need. It is empty for any other key.
func (v Version) defaultOf(key string) string {
	switch key {
	case minISRKey, replicationKey:
		return "1"
	case "transaction.state.log.min.isr", "share.coordinator.state.topic.min.isr":
		return "2"
	case "offsets.topic.replication.factor", "transaction.state.log.replication.factor",
		"share.coordinator.state.topic.replication.factor":
		return "3"
	case uncleanKey:
		return "false"
	case "enable.auto.commit", "auto.leader.rebalance.enable":
		return "true"
	case "offsets.commit.required.acks":
		return "-1"
	case "acks":
		if v.atLeast(3, 0) {
			return "all"
		}
		return "1"
	case "enable.idempotence":
		// 3.0.0 and 3.1.0 document true, but do not apply it.
		return strconv.FormatBool(v.atLeast(3, 2) || v.atLeast(3, 0) && v.patch > 0)
	case inFlightKey:
		return "5"
	case "retries":
		return "2147483647"
	case "retry.backoff.ms":
		return "100"
	case "retry.backoff.max.ms":
		return "1000"
	case "delivery.timeout.ms":
		return "120000"
	}
	return ""
}

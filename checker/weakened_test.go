package checker

import (
	"strings"
	"testing"

	"github.com/ackproof/ackproof/history"
)

func TestWeakenedConfig(t *testing.T) {
	for name, c := range map[string]struct {
		key, asked, atStart, atEnd string
		status                     history.SettingStatus
		want                       string
	}{
		"kept":          {minISRKey, "2", "2", "2", history.Applied, ""},
		"stronger":      {minISRKey, "2", "3", "3", history.Applied, ""},
		"not read":      {minISRKey, "2", "2", "", history.Applied, ""},
		"set by a flag": {minISRKey, "2", "1", "1", history.Overridden, ""},
		"no durability": {"num.io.threads", "8", "4", "16", history.Applied, ""},
		"at the start":  {minISRKey, "2", "1", "1", history.Applied, "from the start the effective value was 1"},
		"after an upgrade": {minISRKey, "2", "2", "1", history.Applied,
			"Put min.insync.replicas=2 in the controllers' file too"},
		"unclean":  {"unclean.leader.election.enable", "FALSE", "false", "true", history.Applied, "by the end"},
		"flushing": {"flush.messages", "1", "9223372036854775807", "", history.Applied, "asks for flush.messages=1"},
	} {
		setting := history.Setting{
			Key: c.key, Value: c.asked, For: []string{"broker"}, Status: c.status, AtStart: c.atStart, AtEnd: c.atEnd,
		}
		found := newCheck(&history.History{Given: []history.Setting{setting, setting}}).weakenedConfig()
		ok := found == nil
		if c.want != "" {
			ok = found != nil && found.Count == 1 && strings.Contains(found.Cause.Text, c.want)
		}
		if !ok {
			t.Errorf("%s: got %+v, want %q", name, found, c.want)
		}
	}
}

func TestUnresolvedDurabilitySettingIsADoubt(t *testing.T) {
	c := newCheck(&history.History{
		Given: []history.Setting{
			{Key: minISRKey, Status: history.Unresolved}, {Key: "client.rack", Status: history.Unresolved},
		},
	})
	c.doubtSettings()
	if c.weakenedConfig() != nil || len(c.doubts) != 1 {
		t.Errorf("got the doubts %v", c.doubts)
	}
}

func TestASettingThatWasNotUnderstoodIsADoubt(t *testing.T) {
	notice := history.Setting{Status: history.Unread}
	setting := history.Setting{Key: "orders.acks", Status: history.Unread}
	c := newCheck(&history.History{Given: []history.Setting{notice, setting}})
	c.doubtSettings()
	if c.weakenedConfig() != nil || len(c.doubts) != 1 {
		t.Errorf("got the doubts %v", c.doubts)
	}
}

package checker

import (
	"strconv"
	"strings"
)

// settings are a topic's or a broker's effective settings. They are nil when not known.
type settings map[string]string

func (s settings) number(key string, otherwise int64) int64 {
	if n, err := strconv.ParseInt(s[key], 10, 64); err == nil {
		return n
	}
	return otherwise
}

func (s settings) compacts() bool { return strings.Contains(s["cleanup.policy"], "compact") }

func (s settings) deletes() bool {
	return !s.knowsCleanupPolicy() || strings.Contains(s["cleanup.policy"], "delete")
}

func (s settings) knowsCleanupPolicy() bool {
	_, known := s["cleanup.policy"]
	return known
}

package history

import (
	"context"
	"fmt"
	"slices"
)

// The run directory and the exchange format share their version numbers.
// Version 2 adds clusters, keys, tombstones, accepted and resent records, and the description of each client.
const (
	version1      = 1
	version2      = 2
	latestVersion = version2
)

// checkVersion returns nil if this ackproof can read the version.
func checkVersion(file string, version int64) *InputError {
	if version >= version1 && version <= latestVersion {
		return nil
	}
	const problem = "the format is version %d, and this ackproof reads versions 1 to %d"
	return &InputError{
		File:    file,
		Problem: fmt.Sprintf(problem, version, latestVersion),
		Fix:     "use a version of ackproof that reads it",
	}
}

// exportVersion returns 1 unless a reader of version 1 would misjudge the history.
func (h *History) exportVersion(ctx context.Context) (int64, error) {
	if slices.ContainsFunc(h.Topics, func(t Topic) bool { return t.Cluster != "" }) {
		return version2, nil
	}
	for _, c := range h.Clients {
		if h.needsVersion2(c) {
			return version2, nil
		}
	}
	var d decoder
	if err := h.decodeAll(ctx, &d, Visitor{}); err != nil {
		return 0, err
	}
	if d.metVersion2 {
		return version2, nil
	}
	return version1, nil
}

// needsVersion2 says that the client's polls or acknowledgements do not mean what version 1 takes them to mean.
func (h *History) needsVersion2(c Client) bool {
	if c.Isolation == ReadUncommitted || c.ShareGroup != "" {
		return true
	}
	return c.Acks == "0" && h.Workload.Acks != "0"
}

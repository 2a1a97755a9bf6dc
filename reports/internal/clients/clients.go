// Package clients sums up what an application's clients were seen to do, for every report.
package clients

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

const (
	// maxClients and maxText bound what an application can make a report hold.
	maxClients = 32
	maxText    = 200
)

// uuid matches the part of a client.id that Kafka Streams, for one, makes anew at each start.
var uuid = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// Client is one distinct description of an application's clients. A field is empty if it does not apply.
type Client struct {
	Software string `json:"software"`
	Version  string `json:"version,omitempty"`
	Wrapper  string `json:"wrapper,omitempty"`
	ClientID string `json:"client_id,omitempty"`

	Acks string `json:"acks,omitempty"`
	// Idempotence is set for every producer.
	Idempotence   *bool  `json:"idempotence,omitempty"`
	Transactional bool   `json:"transactional,omitempty"`
	Compression   string `json:"compression,omitempty"`

	Isolation      history.Isolation `json:"isolation,omitempty"`
	Group          string            `json:"group,omitempty"`
	Commit         string            `json:"commit,omitempty"`
	CommitInterval float64           `json:"commit_interval_seconds,omitempty"`
}

// Of returns the clients of a history's application, in the order in which they first connected.
func Of(h *history.History) []Client {
	if h.Workload.Application == nil {
		return nil
	}
	distinct, all := merge(h, true)
	if !all {
		// Some libraries number each new client. Their settings matter more than their names.
		distinct, _ = merge(h, false)
	}
	return distinct
}

// merge joins the connections that can be one client's. It says whether every description found room.
func merge(h *history.History, withNames bool) (distinct []Client, all bool) {
	all = true
	for _, id := range slices.Sorted(maps.Keys(h.Clients)) {
		seen := h.Clients[id]
		didNothing := seen.Acks == "" && seen.Isolation == "" && seen.Commit == "" && seen.Group == ""
		if seen.Harness || didNothing {
			continue
		}
		c := describe(seen)
		if !withNames {
			c.ClientID = ""
		}
		i := slices.IndexFunc(distinct, c.agreesWith)
		switch {
		case i >= 0:
			distinct[i].complete(c)
		case len(distinct) < maxClients:
			distinct = append(distinct, c)
		default:
			all = false
		}
	}
	return distinct, all
}

func describe(seen history.Client) Client {
	clip := func(s string) string { return text.Clip(s, maxText) }
	seen.ClientID = uuid.ReplaceAllString(seen.ClientID, "{uuid}")
	c := Client{
		Software: clip(cmp.Or(seen.Software, "unknown")), Version: clip(seen.Version), Wrapper: clip(seen.Wrapper),
		ClientID: clip(seen.ClientID), Acks: seen.Acks, Transactional: seen.TransactionalID != "",
		Compression: clip(seen.Compression), Isolation: seen.Isolation, Group: clip(seen.Group), Commit: seen.Commit,
		CommitInterval: seen.CommitInterval.Round(time.Millisecond).Seconds(),
	}
	if seen.Acks != "" {
		c.Idempotence = new(seen.Idempotence)
	}
	return c
}

func (c Client) idempotent() bool { return c.Idempotence != nil && *c.Idempotence }

// agreesWith ignores what only one of the two shows. A consumer fetches on some connections and commits on another,
// and a producer may leave a small batch uncompressed.
func (c Client) agreesWith(other Client) bool {
	agree := func(a, b string) bool { return a == b || a == "" || b == "" }
	sameLibrary := c.Software == other.Software && c.Version == other.Version && c.Wrapper == other.Wrapper
	sameWrites := c.Acks == other.Acks && c.idempotent() == other.idempotent() && c.Transactional == other.Transactional
	return sameLibrary && sameWrites && c.ClientID == other.ClientID &&
		agree(c.Compression, other.Compression) && agree(string(c.Isolation), string(other.Isolation)) &&
		agree(c.Group, other.Group) && agree(c.knownCommit(), other.knownCommit())
}

// knownCommit is empty for a client whose commits, if it made any, did not show whether they come before the work.
func (c Client) knownCommit() string {
	if c.Commit == history.CommitsPlainly {
		return ""
	}
	return c.Commit
}

func (c *Client) complete(other Client) {
	c.Compression = cmp.Or(c.Compression, other.Compression)
	c.Isolation = cmp.Or(c.Isolation, other.Isolation)
	c.Group = cmp.Or(c.Group, other.Group)
	c.Commit = cmp.Or(c.knownCommit(), other.Commit, c.Commit)
	c.CommitInterval = cmp.Or(c.CommitInterval, other.CommitInterval)
}

var commitWords = map[string]string{
	history.CommitsEarly:          "commits before processing",
	history.CommitsLate:           "commits after processing",
	history.CommitsInTransactions: "commits in transactions",
}

// String is one line, such as "librdkafka 2.16.0: acks=1, no idempotence". It is not escaped.
func (c Client) String() string {
	name := strings.TrimSpace(c.Software + " " + c.Version)
	if c.Wrapper != "" {
		name += " (" + c.Wrapper + ")"
	}
	if c.ClientID != "" {
		name += ", client.id " + strconv.Quote(c.ClientID)
	}
	var facts []string
	addIf := func(holds bool, fact string) {
		if holds {
			facts = append(facts, fact)
		}
	}
	addIf(c.Acks != "", "acks="+c.Acks)
	addIf(c.idempotent(), "idempotent")
	addIf(c.Acks != "" && !c.idempotent(), "no idempotence")
	addIf(c.Transactional, "transactional")
	addIf(c.Compression != "", c.Compression)
	addIf(c.Isolation != "", string(c.Isolation))
	addIf(c.Group != "", "group "+strconv.Quote(c.Group))
	commits := cmp.Or(commitWords[c.Commit], "commits")
	if c.CommitInterval > 0 {
		commits += " every " + text.Seconds(c.CommitInterval)
	}
	addIf(c.Commit != "", commits)
	return name + ": " + strings.Join(facts, ", ")
}

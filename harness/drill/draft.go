package drill

import (
	"context"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/history"
)

const draftHeader = `# A draft: check every command before a drill.
version: 1
cluster-id: %q
# A node may have its own.
stop: systemctl stop kafka
start: systemctl start kafka
nodes:
`

const draftNode = `  - id: %d # %s
    name: %s
    prefix: %s
`

// safeHostName matches the names that can go into a shell command as they are.
var safeHostName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.:_-]*$`)

// Draft returns an inventory of the cluster's nodes, whose commands are guesses.
func (t Target) Draft(ctx context.Context) (string, error) {
	c, err := t.connect(ctx)
	if err != nil {
		return "", err
	}
	defer c.close()
	var draft strings.Builder
	fmt.Fprintf(&draft, draftHeader, c.id)
	for _, n := range c.nodes() {
		fmt.Fprintf(&draft, draftNode, n.ID, describeRoles(n), n.Name, draftPrefix(c.addresses[n.ID]))
	}
	if c.quorumErr != nil {
		draft.WriteString("# The controllers could not be listed. " +
			"Grant Describe on the cluster, and draft this again.\n")
	}
	return draft.String(), nil
}

func describeRoles(n history.Node) string {
	switch {
	case n.Broker && n.Controller:
		return "broker and controller"
	case n.Broker:
		return "broker"
	default:
		return "controller"
	}
}

// draftPrefix returns a YAML value. The address comes from the cluster, so it is not trusted.
func draftPrefix(address string) string {
	name, _, _ := net.SplitHostPort(address)
	if !safeHostName.MatchString(name) {
		return `"" # its address is not known`
	}
	return strconv.Quote("ssh -o BatchMode=yes " + name + " sudo -n")
}

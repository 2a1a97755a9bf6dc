package broker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/wire"
)

const (
	zooKeeperClass = "org.apache.zookeeper.server.quorum.QuorumPeerMain"
	zooKeeperTick  = 500 * time.Millisecond
	protocolKey    = "inter.broker.protocol.version"
)

func serverID(n *Node) int { return int(n.ID-firstControllerID) + 1 }

func (c *Cluster) zooKeeperProperties(n *Node) []byte {
	config := map[string]string{
		"dataDir": n.dir + "/" + wire.DataDir, "clientPort": strconv.Itoa(ControllerPort), "maxClientCnxns": "0",
		"tickTime": fmt.Sprint(zooKeeperTick.Milliseconds()), "initLimit": "40", "syncLimit": "10",
		"maxSessionTimeout": "120000", // so that the brokers get the session that they ask for
		"preAllocSize":      "1024", "admin.enableServer": "false", "4lw.commands.whitelist": "srvr",
	}
	if ensemble := c.controllers(); len(ensemble) > 1 {
		for _, server := range ensemble {
			config[fmt.Sprintf("server.%d", serverID(server))] = server.Name + ":2888:3888"
		}
	}
	return properties(config)
}

func (c *Cluster) joinZooKeeper(n *Node, config map[string]string) {
	var servers []string
	for _, server := range c.controllers() {
		servers = append(servers, server.endpoint(ControllerPort))
	}
	config["broker.id"], config["zookeeper.connect"] = strconv.Itoa(int(n.ID)), strings.Join(servers, ",")
	config["zookeeper.connection.timeout.ms"] = "120000" // the ensemble starts when the brokers do
	// An upgrade keeps the old protocol until it is finalized, or there would be no way back.
	switch {
	case c.finalized:
		config[protocolKey] = release(c.lab.next.Version)
	case c.lab.next.Version != "" && config[protocolKey] == "":
		config[protocolKey] = release(c.lab.kafka.Version)
	}
}

func (n *Node) pingZooKeeper(ctx context.Context) error {
	conn, err := n.cluster.Dial(ctx, "tcp", n.endpoint(ControllerPort))
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err := io.WriteString(conn, "srvr"); err != nil {
		return err
	}
	if status, _ := io.ReadAll(conn); !bytes.Contains(status, []byte("Mode: ")) {
		return errors.New("it is not part of a quorum")
	}
	return nil
}

func (o *observer) sawZooKeeper(n *Node, serving bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.setReachable(n, serving)
}

// sawBrokerClaim numbers the claims itself, since brokers do not tell clients the controller's epoch.
// A controller that is cut off from ZooKeeper goes on claiming, so the newest claim wins.
func (o *observer) sawBrokerClaim(n *Node, claims bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	claim := o.claims[witness{node: n.ID}]
	switch {
	case !claims:
		claim = noController
	case claim.ID != n.ID || claim.Epoch == 0:
		o.elections++
		claim = history.Controller{ID: n.ID, Epoch: o.elections}
	}
	o.setClaim(witness{node: n.ID}, claim)
}

// awaitSessionExpiry keeps a killed broker down until ZooKeeper has dropped its registration,
// because a successor that finds it still there exits.
func (n *Node) awaitSessionExpiry(ctx context.Context, killedAt time.Time) error {
	if !n.cluster.spec.ZooKeeper || !n.Broker {
		return nil
	}
	millis, _ := strconv.Atoi(n.Config["zookeeper.session.timeout.ms"]) // unread, restartIfSessionLingers covers it
	if !clock.Sleep(ctx, time.Until(killedAt.Add(time.Duration(millis)*time.Millisecond+zooKeeperTick))) {
		return context.Cause(ctx)
	}
	return nil
}

// restartIfSessionLingers does what an init system would for a broker that exited for that reason all the same,
// as when the ensemble was out too and gave every session a new lease.
func (n *Node) restartIfSessionLingers(p *Process) bool {
	lingers := slices.ContainsFunc(p.tail, func(line string) bool { return strings.Contains(line, "NodeExistsException") })
	return n.cluster.spec.ZooKeeper && lingers && n.start(n.cluster.alive) == nil
}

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
	zooKeeperClass      = "org.apache.zookeeper.server.quorum.QuorumPeerMain"
	zooKeeperShellClass = "org.apache.zookeeper.ZooKeeperMain"
	zooKeeperPrefix     = "zookeeper-"
	zooKeeperTick       = 500 * time.Millisecond
	protocolKey         = "inter.broker.protocol.version"
)

// serverID is a ZooKeeper server's number in its ensemble, from 1.
func (n *kafkaNode) serverID() int { return int(n.ID-firstControllerID) + 1 }

func (n *labNode) zooKeeperServerConfig() map[string]string {
	config := map[string]string{
		"dataDir":                n.machine.dir + "/" + wire.DataDir,
		"clientPort":             strconv.Itoa(ControllerPort),
		"maxClientCnxns":         "0",
		"tickTime":               fmt.Sprint(zooKeeperTick.Milliseconds()),
		"initLimit":              "40",
		"syncLimit":              "10",
		"maxSessionTimeout":      "120000", // The brokers then get the session time-out that they ask for.
		"preAllocSize":           "1024",
		"admin.enableServer":     "false",
		"4lw.commands.whitelist": "srvr",
	}
	if ensemble := n.cluster.ensemble(); len(ensemble) > 1 {
		for _, server := range ensemble {
			config[fmt.Sprintf("server.%d", server.serverID())] = server.Name + ":2888:3888"
		}
	}
	return config
}

func (c *kafkaCluster) ensembleAddress() string {
	var servers []string
	for _, server := range c.ensemble() {
		servers = append(servers, server.endpoint)
	}
	return strings.Join(servers, ",")
}

// addEnsemble adds what a node needs in order to use the lab's ZooKeeper.
func (n *labNode) addEnsemble(config map[string]string) {
	config["zookeeper.connect"] = n.cluster.ensembleAddress()
	config["zookeeper.connection.timeout.ms"] = "120000" // The ensemble starts at the same time as the brokers.
}

// addZooKeeper makes the node a broker that keeps its metadata in ZooKeeper.
func (n *labNode) addZooKeeper(config map[string]string) {
	config["broker.id"] = strconv.Itoa(int(n.ID))
	n.addEnsemble(config)
	// An upgrade keeps the old protocol until it is finalized, or there would be no way back.
	lab := n.owner.lab
	switch {
	case n.owner.finalized:
		config[protocolKey] = release(lab.next.Version)
	case (lab.next.Version != "" || n.owner.spec.Migrates) && config[protocolKey] == "":
		config[protocolKey] = release(lab.kafka.Version)
	}
}

func (n *kafkaNode) pingZooKeeper(ctx context.Context) error {
	conn, err := n.cluster.connection.Dial(ctx, "tcp", n.endpoint)
	if err != nil {
		return err
	}
	defer conn.Close()
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	defer stop()
	if _, err := io.WriteString(conn, "srvr"); err != nil {
		return err
	}
	if status, _ := io.ReadAll(conn); !bytes.Contains(status, []byte("Mode: ")) {
		return errors.New("it is not part of a quorum")
	}
	return nil
}

// watchZooKeeper asks a server whether it is part of a quorum, until the cluster is closed.
func (o *observer) watchZooKeeper(n *kafkaNode) {
	o.cluster.background.Go(func() {
		o.poll(func(ctx context.Context) {
			serving := n.pingZooKeeper(ctx) == nil
			o.mu.Lock()
			defer o.mu.Unlock()
			o.setReachable(n, serving)
		})
	})
}

// sawBrokerClaim takes whether a broker believes that it is the controller. Brokers do not tell clients the
// controller's epoch, so the observer numbers the claims itself.
func (o *observer) sawBrokerClaim(n *kafkaNode, claims, answered bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	claim := noController
	switch {
	case claims:
		if o.electionOf[n.ID] == 0 {
			o.elections++
			o.electionOf[n.ID] = o.elections
		}
		claim = history.Controller{ID: n.ID, Epoch: o.electionOf[n.ID]}
	case answered || !n.running():
		delete(o.electionOf, n.ID)
	}
	o.setClaim(claimSource{node: n.ID}, claim)
}

// awaitSessionExpiry keeps a killed broker down until ZooKeeper has dropped its registration,
// because a new process that finds the old registration exits.
func (n *labNode) awaitSessionExpiry(ctx context.Context, killedAt time.Time) error {
	if n.mode() != zooKeeperBroker {
		return nil
	}
	// If the setting has not been read yet, restartIfSessionLingers makes up for the missing wait.
	millis, _ := strconv.Atoi(n.Config["zookeeper.session.timeout.ms"])
	expiry := killedAt.Add(time.Duration(millis)*time.Millisecond + zooKeeperTick)
	if !clock.Sleep(ctx, time.Until(expiry)) {
		return context.Cause(ctx)
	}
	return nil
}

// restartIfSessionLingers restarts a broker that exited because its old registration was still there, as an init
// system would. That happens when the ensemble was down too, and gave every session more time when it came back.
func (n *labNode) restartIfSessionLingers(p *Process) bool {
	lingers := slices.ContainsFunc(p.tail, func(line string) bool {
		return strings.Contains(line, "NodeExistsException")
	})
	return n.mode() == zooKeeperBroker && lingers && n.startProcess(n.cluster.open) == nil
}

package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ackproof/ackproof/internal/proc"
	"github.com/ackproof/ackproof/internal/wire"
)

const (
	metadataLog = "__cluster_metadata-0"
	// unknownNode is the ID of a Kafka that is still starting, is blocked on its disk, or has unreadable files.
	unknownNode = -1
)

// kafkaProcess is a broker or a controller on an attached host.
type kafkaProcess struct {
	wire.Process
	// quorumStatePath is empty in ZooKeeper mode.
	quorumStatePath string
}

var (
	// A tool or a backup may hold Kafka's files open too, and must never be taken for it.
	mainClass   = regexp.MustCompile(`^(kafka\.Kafka|io\.confluent\.support\.metrics\.SupportedKafka)$`)
	coreJar     = regexp.MustCompile(`/kafka_2\.\d+-(\d[^/]*)\.jar$`)
	identityKey = regexp.MustCompile(`(?m)^(cluster|node|broker)\.id\s*=\s*(\S+)`)
)

// kafkaProcesses finds Kafka by its main class.
func kafkaProcesses() (found []kafkaProcess) {
	for _, pid := range proc.PIDs() {
		k := kafkaProcess{Process: wire.Process{PID: pid, NodeID: unknownNode, Network: networkOf(strconv.Itoa(pid))}}
		args, err := proc.CommandLine(pid)
		switch {
		case errors.Is(err, proc.ErrBlocked) && liveStat(pid).Name == "java":
			found = append(found, k)
		case slices.ContainsFunc(args, mainClass.MatchString):
			k.readOpenFiles()
			k.Main = isMain(pid)
			found = append(found, k)
		}
	}
	return found
}

func (k kafkaProcess) unidentified() bool { return k.NodeID < 0 }

// readOpenFiles learns the version from the jars that the process holds open, and the identity from its log folders.
func (k *kafkaProcess) readOpenFiles() {
	procDir := fmt.Sprintf("/proc/%d/", k.PID)
	descriptors, _ := os.ReadDir(procDir + "fd")
	for _, fd := range descriptors {
		path, _ := os.Readlink(procDir + "fd/" + fd.Name())
		dir := procDir + "root" + filepath.Dir(path)
		switch {
		case coreJar.MatchString(path):
			k.Version = coreJar.FindStringSubmatch(path)[1]
		case filepath.Base(path) == ".lock":
			k.readIdentity(dir)
		case filepath.Base(dir) == metadataLog && strings.HasSuffix(path, ".log") && k.quorumStatePath == "":
			k.quorumStatePath = dir + "/quorum-state"
			k.readIdentity(filepath.Dir(dir))
		}
	}
}

func (k *kafkaProcess) readIdentity(logDir string) {
	meta, _ := os.ReadFile(logDir + "/meta.properties")
	for _, match := range identityKey.FindAllStringSubmatch(string(meta), -1) {
		kind, value := match[1], match[2]
		if kind == "cluster" {
			k.ClusterID = value
		} else if id, err := strconv.ParseInt(value, 10, 32); err == nil {
			k.NodeID = int32(id)
		}
	}
}

func findKafka(service wire.Service) (kafkaProcess, bool) {
	for _, k := range kafkaProcesses() {
		if k.ClusterID == service.ClusterID && k.NodeID == service.NodeID {
			return k, true
		}
	}
	return kafkaProcess{}, false
}

// quorumStateReader reads a controller's quorum-state file. It looks for the process again only when a read fails.
type quorumStateReader struct {
	mu   sync.Mutex
	path string
}

func (r *quorumStateReader) read(service wire.Service) (election wire.Election, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	data, err := os.ReadFile(r.path)
	if err != nil {
		kafka, _ := findKafka(service)
		r.path = kafka.quorumStatePath
		return election, errors.New("the controller's quorum-state file could not be read")
	}
	err = json.Unmarshal(data, &election)
	return election, err
}

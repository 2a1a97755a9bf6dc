package agent

import (
	"bytes"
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

const metadataLog = "__cluster_metadata-0"

// process is a PID with its start time, since PIDs are used again.
type process struct {
	PID   int
	Since uint64
}

// status is from /proc/PID/stat. It is zero for a process that is gone, or is only waiting to be reaped.
type status struct {
	name            string
	parent, session int
	since           uint64
}

func statusOf(pid int) status {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	open, shut := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	const state, parent, session, since = 0, 1, 3, 19
	fields := strings.Fields(string(stat[shut+1:]))
	if open < 0 || len(fields) <= since || fields[state] == "Z" {
		return status{}
	}
	s := status{name: string(stat[open+1 : shut])}
	s.parent, _ = strconv.Atoi(fields[parent])
	s.session, _ = strconv.Atoi(fields[session])
	s.since, _ = strconv.ParseUint(fields[since], 10, 64)
	return s
}

func identify(pid int) process { return process{pid, statusOf(pid).since} }
func (p process) gone() bool   { return identify(p.PID) != p }

func networkOf(pid string) string {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/" + pid + "/ns/net")
	return strings.TrimSpace(string(boot)) + " " + namespace
}

type server struct {
	wire.Process
	votes string // a KRaft node's quorum-state file
}

var (
	// A tool or a backup may hold Kafka's files open too, and must never be taken for it.
	mainClass   = regexp.MustCompile(`^(kafka\.Kafka|io\.confluent\.support\.metrics\.SupportedKafka)$`)
	coreJar     = regexp.MustCompile(`/kafka_2\.\d+-(\d[^/]*)\.jar$`)
	identityKey = regexp.MustCompile(`(?m)^(cluster|node|broker)\.id\s*=\s*(\S+)`)
)

// servers finds Kafka by the log folders that it holds open, whose meta.properties say which node it is.
// One that is still starting, is blocked on its disk, or whose files may not be read, has the ID -1.
func servers() (found []server) {
	for _, pid := range proc.PIDs() {
		s := server{Process: wire.Process{PID: pid, NodeID: -1, Network: networkOf(strconv.Itoa(pid))}}
		args, err := proc.CommandLine(pid)
		if errors.Is(err, proc.ErrBlocked) && statusOf(pid).name == "java" {
			found = append(found, s)
			continue
		}
		if !slices.ContainsFunc(args, mainClass.MatchString) {
			continue
		}
		procDir := fmt.Sprintf("/proc/%d/", pid)
		open, _ := os.ReadDir(procDir + "fd")
		for _, fd := range open {
			path, _ := os.Readlink(procDir + "fd/" + fd.Name())
			switch dir := procDir + "root" + filepath.Dir(path); {
			case coreJar.MatchString(path):
				s.Version = coreJar.FindStringSubmatch(path)[1]
			case filepath.Base(path) == ".lock":
				s.readIdentity(dir)
			case filepath.Base(dir) == metadataLog && strings.HasSuffix(path, ".log") && s.votes == "":
				s.votes = dir + "/quorum-state"
				s.readIdentity(filepath.Dir(dir))
			}
		}
		s.Main = isMain(pid)
		found = append(found, s)
	}
	return found
}

func (s *server) readIdentity(dir string) {
	meta, _ := os.ReadFile(dir + "/meta.properties")
	for _, pair := range identityKey.FindAllStringSubmatch(string(meta), -1) {
		if id, err := strconv.ParseInt(pair[2], 10, 32); pair[1] == "cluster" {
			s.ClusterID = pair[2]
		} else if err == nil {
			s.NodeID = int32(id)
		}
	}
}

func find(service wire.Service) (server, bool) {
	for _, s := range servers() {
		if s.ClusterID == service.ClusterID && s.NodeID == service.NodeID {
			return s, true
		}
	}
	return server{}, false
}

// wrappers exit when the program that they started does.
var wrappers = []string{"tini", "docker-init", "dumb-init", "catatonit", "podman-init", "sh", "bash", "dash", "ash", "busybox", "su", "sudo", "runuser", "timeout"}

// isMain says that the end of the process would end its PID namespace: it is the first, or only wrappers stand above it.
// A daemon that such a wrapper has merely adopted is in another session, and is not its oldest child.
func isMain(pid int) bool {
	sameSession := statusOf(pid).session == statusOf(1).session
	for pid != 1 {
		own := statusOf(pid)
		program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", own.parent))
		older := func(other int) bool {
			s := statusOf(other)
			return s.parent == own.parent && s.since < own.since
		}
		wrapped := slices.Contains(wrappers, filepath.Base(program)) || slices.Contains(wrappers, statusOf(own.parent).name)
		if !wrapped || !sameSession && slices.ContainsFunc(proc.PIDs(), older) {
			return false
		}
		pid = own.parent
	}
	return true
}

// shuttingDown says that the JVM has been told to stop, and is at it.
func (p process) shuttingDown() bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/comm", p.PID))
	return !p.gone() && slices.ContainsFunc(threads, func(path string) bool {
		name, _ := os.ReadFile(path)
		return bytes.HasPrefix(name, []byte("kafka-shutdown")) || bytes.HasPrefix(name, []byte("SIGTERM handler"))
	})
}

// ballot reads a controller's vote. It looks for the process again only when that has gone.
type ballot struct {
	mu   sync.Mutex
	path string
}

func (b *ballot) read(service wire.Service) (vote wire.Election, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	data, err := os.ReadFile(b.path)
	if err != nil {
		s, _ := find(service)
		b.path = s.votes
		return vote, errors.New("no vote could be read")
	}
	return vote, json.Unmarshal(data, &vote)
}

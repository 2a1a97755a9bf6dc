package containers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/internal/wire"
)

// process is a running Kafka, as the files that it holds open identify it.
type process struct {
	ClusterID string
	ID        int32
	// Version is empty if the core jar is not named as Apache's is.
	Version string

	pid int
	// endsContainer says that the container ends when Kafka does, which it need not under a script or a supervisor.
	endsContainer bool
	// dirs are its log directories, and quorumState is the path of its quorum-state file, if it has one.
	dirs        []string
	quorumState string
}

// findScript needs only a POSIX shell and the tools that Kafka's own start script uses. With a shared PID namespace,
// it passes over the processes of other containers.
const findScript = `for p in /proc/[0-9]*; do
  tr '\0' '\n' <$p/cmdline 2>/dev/null |
    grep -qx -e kafka.Kafka -e io.confluent.support.metrics.SupportedKafka || continue
  [ "$(readlink $p/ns/mnt)" = "$(readlink /proc/self/ns/mnt)" ] || continue
  echo "pid=${p#/proc/}"
  parent=$(sed -n 's/^PPid:[^0-9]*//p' $p/status)
  echo "parent=$(cat /proc/$parent/comm 2>/dev/null)"
  ls -l $p/fd | sed -n -e 's|.* -> \(.*/kafka_2\..*\.jar\)$|jar=\1|p' -e 's|.* -> \(.*\)/\.lock$|dir=\1|p' \
    -e 's|.* -> \(.*\)/__cluster_metadata-0/.*\.log$|quorum=\1|p' | sort -u | while read -r line; do
    echo "$line"
    case $line in jar=*) ;; *) cat "${line#*=}/meta.properties"; echo ;; esac
  done
done`

var errNoKafka = errors.New("no Kafka process runs in it")

// findProcess identifies the one Kafka in a container.
func findProcess(ctx context.Context, shell []string) (process, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	s, err := openSession(shell)
	if err != nil {
		return process{}, err
	}
	defer s.close()
	output, err := s.run(ctx, findScript)
	if err != nil {
		return process{}, err
	}
	return parseProcess(output)
}

func parseProcess(output string) (process, error) {
	p := process{ID: -1}
	for line := range strings.Lines(output) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), "="); key {
		case "pid":
			if p.pid != 0 {
				return process{}, errors.New("several Kafka processes run in it")
			}
			p.pid, _ = strconv.Atoi(value)
		case "parent": // The first process of a container has none.
			p.endsContainer = slices.Contains([]string{"", "tini", "dumb-init", "catatonit"}, value)
		case "jar":
			p.Version = dist.VersionOf([]string{value})
		case "dir":
			p.dirs = append(p.dirs, value)
		case "quorum":
			p.dirs = append(p.dirs, value)
			p.quorumState = path.Join(value, "__cluster_metadata-0/quorum-state")
		case "cluster.id":
			p.ClusterID = value
		case "node.id", "broker.id":
			if id, err := strconv.ParseInt(value, 10, 32); err == nil {
				p.ID = int32(id)
			}
		}
	}

	switch {
	case p.pid == 0:
		return process{}, errNoKafka
	case p.ID < 0 || p.ClusterID == "":
		return process{}, errors.New("its Kafka is still starting, or its meta.properties cannot be read")
	}
	return p, nil
}

// Election reads the leader in a KRaft controller's quorum-state file. It keeps one shell open for that.
func (n *Node) Election(ctx context.Context) (election wire.Election, err error) {
	n.votesMu.Lock()
	defer n.votesMu.Unlock()
	if n.votes == nil {
		if n.votes, err = openSession(n.shell()); err != nil {
			return election, err
		}
	}

	// Opening the shell may take longer than the caller allows one reading.
	reading, cancel := context.WithTimeout(context.WithoutCancel(ctx), commandTimeout/6)
	defer cancel()
	output, err := n.votes.run(reading, text.Shell("cat", n.quorumState))
	if err != nil {
		n.votes.close()
		n.votes = nil
		clock.Sleep(ctx, pollInterval) // The container is down, and asking again at once would flood its platform.
		return election, err
	}
	if err := json.Unmarshal([]byte(output), &election); err != nil {
		return election, fmt.Errorf("%s cannot be read: %w", n.quorumState, err)
	}
	return election, nil
}

package kafkaconf

import (
	"fmt"
	"slices"
)

const supported = "ackproof reads server.properties, the files of Java and librdkafka clients, Spring Boot, Streams, " +
	"Connect and MirrorMaker 2, Compose, Kubernetes and Strimzi, and the output of kafka-topics and kafka-configs --describe"

// reader gathers the files. A later file can add to a Compose service or a Strimzi cluster, so those become
// servers only at the end.
type reader struct {
	config       Config
	rank         int // of the file being read
	servers      []server
	snapshotRank int
	compose      project
	strimzi      cluster
	spring       []springFolder

	kubernetes manifests
}

// Read reads files that together describe one cluster and its clients. The path - is standard input.
// The error is always an *Error.
func Read(paths ...string) (*Config, error) {
	var r reader
	for i, path := range paths {
		r.rank = i
		if err := r.readFile(path); err != nil {
			return nil, err
		}
	}
	if err := r.finishCompose(); err != nil {
		return nil, err
	}
	if err := r.finishKubernetes(); err != nil {
		return nil, err
	}
	r.finishStrimzi()
	r.finishSnapshot()
	r.finishServers()
	if err := r.finishSpring(); err != nil {
		return nil, err
	}
	r.finishKeys()
	return &r.config, nil
}

func (r *reader) readFile(path string) error {
	if isFolder(path) {
		return r.readImport(path)
	}
	text, marked, err := readText(path)
	if err != nil {
		return err
	}
	file := source{path: path, text: text, marked: marked}
	return formatOf(file).read(r, file)
}

func (r *reader) notice(file string, line int, format string, args ...any) {
	notice := Notice{File: file, Line: line, Text: fmt.Sprintf(format, args...)}
	// The services of a Compose file often share a line through an anchor.
	if recent := r.config.Notices[max(0, len(r.config.Notices)-100):]; !slices.Contains(recent, notice) {
		r.config.Notices = append(r.config.Notices, notice)
	}
}

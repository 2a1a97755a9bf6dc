package kafkaconf

import (
	"fmt"
	"slices"
)

const supported = "ackproof reads server.properties, the files of Java and librdkafka clients, Spring Boot, Streams, " +
	"Connect and MirrorMaker 2, Compose, Kubernetes and Strimzi, " +
	"and the output of kafka-topics and kafka-configs --describe, all as UTF-8 text"

// reader gathers the files. A later file can add to a Compose service or a Strimzi cluster, so those become
// servers only at the end.
type reader struct {
	config Config
	// fileIndex is the position, among the paths, of the file being read. A later file wins.
	fileIndex     int
	servers       []server
	snapshotIndex int
	compose       composeProject
	kubernetes    manifests
	strimzi       strimziCluster
	spring        []springFolder
}

// Read reads files that together describe one cluster and its clients. The path - is standard input.
// The error is always an *Error.
func Read(paths ...string) (*Config, error) {
	var r reader
	for i, path := range paths {
		r.fileIndex = i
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

// readFile tries the more particular formats first.
func (r *reader) readFile(path string) error {
	if isFolder(path) {
		return r.readImport(path)
	}
	file, err := readSource(path)
	switch {
	case err != nil:
		return err
	case isDescribeOutput(file):
		return r.readDescribeOutput(file)
	case isTerraform(file):
		return refuseFormat(path, "Terraform", "a provider's defaults are not Kafka's")
	case isApplicationYAML(file):
		return r.readSpring(file)
	case isAnsible(file):
		return refuseFormat(path, "Ansible", "roles add settings of their own")
	case isYAML(file):
		return r.readYAML(path, file.text)
	}
	return r.readProperties(file)
}

func (r *reader) notice(file string, line int, format string, args ...any) {
	notice := Notice{File: file, Line: line, Text: fmt.Sprintf(format, args...)}
	r.config.Notices = appendNew(r.config.Notices, notice)
}

// appendNew appends an item unless it is among the last hundred. The services of a Compose file often share a line
// through an anchor, and searching the whole list would be slow for a large file.
func appendNew[T comparable](list []T, item T) []T {
	recent := list[max(0, len(list)-100):]
	if slices.Contains(recent, item) {
		return list
	}
	return append(list, item)
}

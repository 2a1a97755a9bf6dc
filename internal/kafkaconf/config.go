// Package kafkaconf reads the Kafka configuration that users already have, for servers, clients and the programs
// that are built on them. It says what the files say, and judges nothing.
package kafkaconf

import (
	"fmt"
	"slices"
)

// Error is the error for all bad input. It never holds a secret.
type Error struct {
	File    string
	Line    int // 0 when the problem is the whole file's
	Problem string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Problem
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Problem)
}

func errorAt(file string, line int, format string, args ...any) error {
	return &Error{File: file, Line: line, Problem: fmt.Sprintf(format, args...)}
}

// Config is what a set of files says about one cluster and its clients.
type Config struct {
	// Broker and Controller are in file order, and a later setting wins. A server file is in the list of each role
	// that its process.roles names, and in both if it names none. Nodes that agree on a key list it once.
	Broker, Controller []Setting
	// Producer and Consumer hold the client files, each known by its keys. A file that has the keys of both kinds
	// of client, or of neither, gives its common keys to both.
	Producer, Consumer []Setting
	Topics             []Topic
	// ProgramTopics are those that Streams, Connect or MirrorMaker create. A lab does not model them.
	ProgramTopics []ProgramTopic
	// Brokers and Controllers are 0 where the files do not say. With ZooKeeper, Controllers counts the ensemble.
	Brokers, Controllers int
	Combined, ZooKeeper  bool
	Racks                []string // one for each broker, or nil
	Version              string   // the Kafka version that the files name, as in 3.9.1, or empty

	// MetadataVersion is the cluster's metadata.version, as in 3.9 or 3.9-IV0. It is empty where the files do not say.
	MetadataVersion string
	// Features holds the finalized level of each other feature that the files name, as in transaction.version: 2.
	Features map[string]int
	// Implied are the servers' security and storage settings that no file has as such: those that Strimzi's operator
	// writes, and those in an import's origin. Only a lab takes them, through AddImplied.
	Implied []Setting
	// Volatile lists the servers' storage that does not outlive a container or a pod.
	Volatile []VolatileStorage

	// Snapshot is what an import, or the output of Kafka's tools, says about a running cluster. It is nil without one.
	Snapshot *Snapshot

	// Nodes and Clients hold each server's and each client's own settings, which the lists above merge.
	Nodes   []Node
	Clients []Client
	// Notices are for the user: what was skipped, and where Kafka may read the files differently.
	Notices []Notice
	// NotUnderstood lists the settings that may govern durability and were not read. With any, nothing can pass.
	NotUnderstood []Skipped
	// NotTested lists the settings that lint judges but a lab does not try, such as a Connect worker's internal topics.
	NotTested []Skipped
}

// Node is one server with every setting that reaches it, or several that are configured alike.
type Node struct {
	Name               string // a Compose service, a Strimzi pool or a file
	File               string
	Line               int
	Count              int // how many servers it stands for; 0 where the files do not say
	Broker, Controller bool
	Settings           []Setting
	// Partial marks a node with a source of settings that was not read: a key that is absent may still be set.
	Partial bool
}

// Client is one client's settings, under the Java client's keys. One with only connection settings is neither a
// producer nor a consumer.
type Client struct {
	File               string
	Producer, Consumer bool
	Settings           []Setting
	Program            Program
	Profile            Profile
	// Defaults are those of the program, where they may differ from the Java client's.
	Defaults []Setting
	// KeyPrefix is what the file must put before a key of Kafka's for it to reach this client.
	KeyPrefix string
}

// Topic is a topic that the files declare.
type Topic struct {
	Name                 string
	Partitions, Replicas int // 0 when not set
	Settings             []Setting
	File                 string
	Line                 int
}

// Notice is a remark on a place in a file. It never holds a secret.
type Notice struct {
	File string
	Line int
	Text string
}

// Last returns the setting of a key that wins.
func Last(settings []Setting, key string) (Setting, bool) {
	for _, s := range slices.Backward(settings) {
		if s.Key == key {
			return s, true
		}
	}
	return Setting{}, false
}

// ValueOf returns the value of a key that wins. It is empty if the key is not set.
func ValueOf(settings []Setting, key string) string {
	s, _ := Last(settings, key)
	return s.Value
}

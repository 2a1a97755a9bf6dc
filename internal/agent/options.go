// Package agent runs on every node. It serves the harness over its standard input and output, supervises a lab's
// Kafka or stops and starts an existing one, and undoes everything when its lease runs out.
package agent

// Options are the agent's command line.
type Options struct {
	// Lab is the ID of the lab that the node belongs to.
	Lab string
	// Dir is the node's folder, or on an attached host the journal's. The agent makes it and removes it.
	Dir string
	// Private says that the agent was started in fresh mount and PID namespaces, which it must set up.
	Private bool
	// Rescue makes the agent thaw the disks that a dead lab left frozen, and exit.
	Rescue bool
	// Attached says that the host belongs to an attached cluster and not to a lab.
	Attached bool
	// Uploaded makes an attached agent delete its own executable.
	Uploaded bool
}

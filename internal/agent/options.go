// Package agent runs on every node. It serves the harness over its standard input and output, supervises a lab's
// Kafka or stops and starts an existing one, and undoes everything when its lease runs out.
package agent

// Options are the agent's command line.
type Options struct {
	Lab string // the ID of the lab that the node belongs to
	Dir string // the node's folder; the agent makes it and removes it
	// Private says that the agent was started in fresh mount and PID namespaces, which it must set up.
	Private bool
	// Rescue thaws the disks of the lab, which is dead, and exits.
	Rescue bool
	// Attached says that the host is not a lab's. Dir is then for the journal, and an Uploaded agent deletes its own file.
	Attached, Uploaded bool
}

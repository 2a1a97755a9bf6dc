// Package kernel applies, measures and undoes faults inside one Linux node: firewall rules,
// delay, a bandwidth cap and disk trouble. Only the agent uses it.
package kernel

//go:generate go run ./mkblank blank.ext4.gz

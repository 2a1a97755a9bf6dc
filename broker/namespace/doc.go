// Package namespace is the lab runtime that needs no container engine. Each node is an agent in network, mount,
// PID and UTS namespaces of its own, joined by a veth pair to a bridge in a private namespace. It needs root.
package namespace

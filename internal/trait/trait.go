// Package trait is what a kind of fault declares about itself for the code outside package nemesis. The scenario
// parser, the drill and the search read these declarations, and never a fault's name.
package trait

// Set is all the traits of one kind of fault. With the zero value, it is only for a lab and the search never draws it.
type Set struct {
	// SlowToInject is set if injecting the fault takes long enough to be shown as progress.
	SlowToInject bool
	// AddsPartitions is set if later steps may name partitions that the topic did not have at first.
	AddsPartitions bool
	// Migrates is set if the fault needs KRaft controllers beside the cluster's ZooKeeper.
	Migrates bool
	// ChangesPassword is set if the workload must log in with a new password afterwards.
	ChangesPassword bool
	// Fires is set if the fault takes hold only when Kafka reaches some point, which it may never do.
	Fires bool
	// OnApplication is set if the fault acts on the user's own application, and so needs one.
	OnApplication bool
	Drill         Drill
	Search        Search
}

package app

// Control is what faults and a run need of a workload that is an application.
type Control interface {
	// Kill, Start, Pause and Resume are those of Process.
	Kill() (proof string, err error)
	Start() error
	Pause() (proof string, err error)
	Resume()
	// Requests counts the requests that the application has made.
	Requests() int64
	// Status says how far the application has come, and quotes the end of its output.
	Status() string
}

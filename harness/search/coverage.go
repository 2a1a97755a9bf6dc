package search

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/atomicfile"
	"github.com/ackproof/ackproof/internal/text"
)

const coverageVersion = 1

// These are the moments at which a schedule may aim a fault.
const (
	afterElection  = "an election"
	afterRestart   = "a restart"
	afterISRShrank = "an ISR of one"
)

// combination is a fault that follows another in one episode, or that follows a moment.
type combination struct {
	// earlier is zero if moment is set.
	earlier, fault addedFault
	moment         string
}

func (c combination) String() string {
	return fmt.Sprintf("%s after %s%s", c.fault.kind, c.earlier.kind, c.moment)
}

// happened says whether its faults were proven in a run, and whether the moment really came just before.
func (c combination) happened(h *history.History) bool {
	proven := map[string]history.Fault{}
	for _, f := range h.Faults() {
		if f.Proven {
			proven[f.Step] = f
		}
	}
	fault, found := proven[c.fault.name]
	if _, earlierFound := proven[c.earlier.name]; !found || c.moment == "" {
		return found && earlierFound
	}
	const justBefore = 5 * time.Second
	leaders := map[history.Partition]int32{}
	return slices.ContainsFunc(h.Events, func(e history.Event) bool {
		elected := e.Controller != nil
		if e.State != nil {
			last, known := leaders[e.State.Partition]
			elected, leaders[e.State.Partition] = known && last != e.State.Leader, e.State.Leader
		}
		restarted := e.Node != nil && e.Node.Status == history.Started
		shrank := e.State != nil && len(e.State.ISR) == 1
		came := c.moment == afterElection && elected || c.moment == afterRestart && restarted ||
			c.moment == afterISRShrank && shrank
		return came && e.Time <= fault.Start && fault.Start-e.Time < justBefore
	})
}

// coverage is what searches have tried and reached. It is also the format of the file that keeps this between them.
type coverage struct {
	Version int    `json:"version"`
	States  states `json:"states"`
	// Tried counts the schedules that had each combination. Those that happened are also in Pairs or in Moments.
	Tried   map[string]int  `json:"tried"`
	Pairs   map[string]bool `json:"pairs"`
	Moments map[string]bool `json:"moments"`
}

func newCoverage() *coverage {
	return &coverage{coverageVersion, states{}, map[string]int{}, map[string]bool{}, map[string]bool{}}
}

// readCoverage returns an empty coverage if there is no file yet.
func readCoverage(path string) (*coverage, error) {
	const maxSize = 16 << 20
	refuse := func(problem string) (*coverage, error) {
		const fix = "; give --coverage a file that explore wrote, or a new one"
		return nil, &scenario.Error{File: path, Problem: problem + fix}
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return newCoverage(), nil
	}
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxSize) {
		return refuse("it is not a file of at most 16 MB")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return refuse(text.FileProblem(err))
	}
	c := newCoverage()
	c.Version = 0
	if json.Unmarshal(data, c) != nil || c.Version != coverageVersion ||
		c.States == nil || c.Tried == nil || c.Pairs == nil || c.Moments == nil {
		return refuse(fmt.Sprintf("it is not a coverage file of version %d", coverageVersion))
	}
	return c, nil
}

func (c *coverage) save(path string) error {
	data, _ := json.MarshalIndent(c, "", " ") // Maps with string keys always encode.
	return atomicfile.Write(path, data)
}

// interest is higher for combinations that were tried less often. One with a moment keeps some, however often it was.
func (c *coverage) interest(combinations []combination) (sum float64) {
	for _, combination := range combinations {
		sum += 1 / float64(1+max(0, c.Tried[combination.String()]))
		if combination.moment != "" {
			sum += 0.5
		}
	}
	return sum
}

// add notes what happened in a run, and returns how many of its states are new.
func (c *coverage) add(h *history.History, planned []combination) (newStates int) {
	for _, combination := range planned {
		switch {
		case !combination.happened(h):
		case combination.moment == "":
			c.Pairs[combination.String()] = true
		default:
			c.Moments[combination.String()] = true
		}
	}
	return c.States.add(h)
}

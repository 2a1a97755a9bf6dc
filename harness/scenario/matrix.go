package scenario

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/workloads"
)

// measured are the anomalies that weak settings or lost disks can cause. Any other fails a cell.
// So does one of these with acks=all, when the checker finds no setting and no fault that accounts for it.
var measured = []string{
	checker.LostWrite, checker.VanishedRead, checker.Duplicate, checker.OffsetConflict,
	checker.Reorder, checker.RealtimeOrder, checker.PollRewind, checker.PollSkip,
}

// Matrix keeps a scenario's cluster and steps, and gives it a case for each pair of acks and min ISR.
// The result is an ordinary scenario, so that a cell's saved file runs again.
func (s *Scenario) Matrix(acks []string, minISRs []int) (*Scenario, error) {
	if s.Cases[0].Workload.Kind != workloads.Append {
		return nil, &Error{File: s.Name, Problem: "the matrix takes scenarios whose workload is of the kind append"}
	}
	root, err := (&decoder{file: s.Name}).document(s.Text)
	if err != nil {
		return nil, err
	}
	remove(root, "name", "description", "cases", "expect", "allow", "workload", "fixed")
	fixed := append(slices.Clone(s.Cases[0].Fixed), "workload.acks", "workload.idempotence", "topic.min-isr")
	var cells []history.Cell
	additions := fmt.Sprintf("name: %q\nworkload: {producers: 1, rate: 200}\nallow: [%s]\nfixed: [%s]\ncases:\n",
		"matrix-"+s.Name, strings.Join(measured, ", "), strings.Join(fixed, ", "))
	for _, ack := range acks {
		for _, minISR := range minISRs {
			cells = append(cells, history.Cell{Fault: s.Name, Acks: ack, MinISR: minISR})
			additions += fmt.Sprintf("- {name: acks-%s-min-isr-%d, workload: {acks: %[1]s}, topic: {min-isr: %[2]d}}\n", ack, minISR)
		}
	}
	var added yaml.Node
	if err := yaml.Unmarshal([]byte(additions), &added); err != nil {
		return nil, err
	}
	root.Content, root.Style = append(root.Content, added.Content[0].Content...), 0
	text, err := yaml.Marshal(root)
	if err != nil {
		return nil, err
	}
	matrix, err := Parse("the matrix for "+s.Name, text, s.Overrides)
	for i := 0; err == nil && i < len(cells); i++ {
		matrix.Cases[i].Cell = &cells[i]
	}
	return matrix, err
}

func remove(mapping *yaml.Node, keys ...string) {
	var kept []*yaml.Node
	for pair := range slices.Chunk(mapping.Content, 2) {
		if !slices.Contains(keys, pair[0].Value) {
			kept = append(kept, pair...)
		}
	}
	mapping.Content = kept
}

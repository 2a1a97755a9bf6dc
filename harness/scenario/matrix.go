package scenario

import (
	"fmt"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/workloads"
)

// measuredAnomalies are those that weak settings or lost disks can cause. Any other fails a cell of the matrix.
// So does one of these with acks=all, when the checker finds no setting and no fault that accounts for it.
var measuredAnomalies = []string{
	checker.LostWrite, checker.VanishedRead, checker.Duplicate, checker.OffsetConflict,
	checker.Reorder, checker.RealtimeOrder, checker.PollRewind, checker.PollSkip,
}

// Matrix keeps a scenario's cluster and steps, and gives it a case for each pair of acks and min ISR.
// The result is an ordinary scenario, so that a cell's saved file runs again.
func (s *Scenario) Matrix(acks []string, minISRs []int) (*Scenario, error) {
	if s.Cases[0].Workload.Kind != workloads.Append {
		return nil, &Error{File: s.Name, Problem: "the matrix takes scenarios whose workload is of the kind append"}
	}
	var cells []history.Cell
	for _, ack := range acks {
		for _, minISR := range minISRs {
			cells = append(cells, history.Cell{Fault: s.Name, Acks: ack, MinISR: minISR})
		}
	}
	text, err := s.matrixText(cells)
	if err != nil {
		return nil, err
	}
	matrix, err := Parse("the matrix for "+s.Name, text, s.Overrides)
	if err != nil {
		return nil, err
	}
	for i := range cells {
		matrix.Cases[i].Cell = &cells[i]
	}
	return matrix, nil
}

// matrixText is the scenario's file, with a light workload and a case for each cell in place of its own.
func (s *Scenario) matrixText(cells []history.Cell) ([]byte, error) {
	root, err := newDecoder(s.Name, scenarioFormat).readDocument(s.Text)
	if err != nil {
		return nil, err
	}
	removeKeys(root, "name", "description", "cases", "expect", "allow", "workload", "fixed")
	root.Style = 0
	setPath(root, "matrix-"+s.Name, "name")
	setPath(root, "1", "workload", "producers")
	setPath(root, "200", "workload", "rate")
	fixed := append(slices.Clone(s.Cases[0].Fixed), "workload.acks", "workload.idempotence", "topic.min-isr")
	cases := &yaml.Node{Kind: yaml.SequenceNode}
	for _, cell := range cells {
		c := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
		setPath(c, fmt.Sprintf("acks-%s-min-isr-%d", cell.Acks, cell.MinISR), "name")
		setPath(c, cell.Acks, "workload", "acks")
		setPath(c, strconv.Itoa(cell.MinISR), "topic", "min-isr")
		cases.Content = append(cases.Content, c)
	}
	root.Content = append(root.Content,
		scalarNode("allow"), listNode(measuredAnomalies),
		scalarNode("fixed"), listNode(fixed),
		scalarNode("cases"), cases,
	)
	return yaml.Marshal(root)
}

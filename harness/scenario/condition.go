package scenario

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"go.yaml.in/yaml/v3"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/nemesis"
	"github.com/ackproof/ackproof/workloads"
)

// Condition is what a step waits for or asserts. All that is set must hold at once.
type Condition struct {
	Partition int32 `yaml:"partition" range:"0 1000"`

	Leader nemesis.Targets `yaml:"leader"`
	// NewLeader and NewController compare with the moment before the last fault.
	NewLeader     *bool           `yaml:"new-leader"`
	NewController *bool           `yaml:"new-controller"`
	Offline       *bool           `yaml:"offline"`
	ISR           int             `yaml:"isr" range:"1 100"`
	InISR         nemesis.Targets `yaml:"in-isr"`
	OutOfISR      nemesis.Targets `yaml:"out-of-isr"`
	InELR         nemesis.Targets `yaml:"in-elr"`
	Up            nemesis.Targets `yaml:"up"`
	Healthy       *bool           `yaml:"healthy"`

	// Fired names a failpoint's step.
	Fired string `yaml:"fired"`

	// These four count from the start of the step.
	Acked     int64  `yaml:"acked" range:"1 1000000000"`
	Refused   int64  `yaml:"refused" range:"1 1000000000"`
	Processed int64  `yaml:"processed" range:"1 1000000000"`
	Error     string `yaml:"error"`

	// NoError is an error that no write of the whole run may have been answered with.
	NoError string `yaml:"no-error"`
	// ServedBy names brokers that must each have given the consumers a record since the step started.
	ServedBy nemesis.Targets `yaml:"served-by"`
	// CleanerRemoved is what the leader's log must have lost of a key that was written before the last fault, and
	// deleted for good since the step started.
	CleanerRemoved string `yaml:"cleaner-removed" oneof:"value tombstone"`

	// On is the replica that the next five fields are about. The default is the leader.
	On nemesis.Targets `yaml:"on"`
	// Logged is text in a line that the node has logged since the last fault began.
	Logged             string          `yaml:"logged"`
	LongerThan         nemesis.Targets `yaml:"log-longer-than"`
	AboveHighWatermark int64           `yaml:"above-high-watermark" range:"1 1000000000"`
	HighWatermark      string          `yaml:"high-watermark" oneof:"frozen moving"`
	// KeptTail is whether the replica still has the records that the last above-high-watermark counted.
	KeptTail *bool `yaml:"kept-tail"`

	ReadAboveHighWatermark *bool `yaml:"read-above-high-watermark"`
	CanCreateTopic         *bool `yaml:"can-create-topic"`

	// Text is the condition in the file's own words.
	Text string `yaml:"-"`
}

// isEmpty is true if at most the fields are set that say where to look.
func (c Condition) isEmpty() bool {
	return reflect.DeepEqual(c, Condition{Partition: c.Partition, On: c.On})
}

func (c Condition) countsFromStepStart() bool {
	return c.Acked > 0 || c.Refused > 0 || c.Processed > 0 || c.Error != "" || c.HighWatermark == "moving" ||
		c.ServedBy != nil || c.CleanerRemoved != ""
}

// finishCondition checks a condition that has been decoded from the node, and sets its Text.
func (r *stepReader) finishCondition(c *Condition, node *yaml.Node) error {
	if c.isEmpty() {
		return r.errorAt(node.Line, "this claims nothing; add a condition, as in {new-leader: true}")
	}
	if err := r.checkPartition(node.Line, int(c.Partition)); err != nil {
		return err
	}
	for _, name := range []string{c.Error, c.NoError} {
		if name != "" && !slices.Contains(kafkaErrorNames(), name) {
			return r.errorAt(node.Line, "unknown error %q; %s", name, Suggest(name, kafkaErrorNames()))
		}
	}
	first := r.scenario.Cases[0]
	mayFire := func(step Step) bool { return step.Name == c.Fired && step.Kind.Traits.Fires }
	compacted := workloads.Compacted(history.Topic{Config: first.Topic.Config})
	switch {
	case c.Processed > 0 && !first.Workload.Processes():
		const problem = "only a workload of the kind group, share or pipeline, or an application with --feed, " +
			"processes records"
		return r.errorAt(node.Line, problem)
	case c.ServedBy != nil && first.Workload.Rack == "":
		return r.errorAt(node.Line, "served-by needs ackproof's own consumers, with workload.rack")
	case c.CleanerRemoved != "" && (first.Workload.Kind != workloads.Keyed || !compacted):
		return r.errorAt(node.Line, "cleaner-removed needs a workload of the kind keyed, on a compacted topic")
	case c.Fired != "" && !slices.ContainsFunc(r.scenario.Steps, mayFire):
		return r.errorAt(node.Line, "no earlier failpoint is named %q; give the name of its step", c.Fired)
	case c.NoError != "" && slices.ContainsFunc(r.scenario.Cases, missesErrors):
		const problem = "no-error cannot see the answers to a workload of the kind java or command, or with acks=0"
		return r.errorAt(node.Line, problem)
	case c.KeptTail != nil && !slices.ContainsFunc(r.scenario.Steps, countsAboveHighWatermark):
		return r.errorAt(node.Line, "kept-tail needs an earlier step with above-high-watermark")
	}
	c.Text = conditionText(node)
	return r.checkTargets()
}

func missesErrors(c Case) bool {
	return c.Workload.Kind == workloads.Java || c.Workload.Kind == workloads.Command || c.Workload.Acks == "0"
}

func countsAboveHighWatermark(step Step) bool {
	c := cmp.Or(step.Wait, step.Assert)
	return c != nil && c.AboveHighWatermark > 0
}

// kafkaErrorNames counts up through the error codes until the library answers that it does not know one.
func kafkaErrorNames() []string {
	var names []string
	for code := int16(1); kerr.TypedErrorForCode(code) != kerr.UnknownServerError; code++ {
		names = append(names, kerr.TypedErrorForCode(code).Message)
	}
	return append(names, kerr.UnknownServerError.Message)
}

func conditionText(mapping *yaml.Node) string {
	var parts []string
	for pair := range slices.Chunk(mapping.Content, 2) {
		value := followAlias(pair[1])
		words := []string{value.Value}
		for _, item := range value.Content {
			words = append(words, item.Value)
		}
		parts = append(parts, pair[0].Value+": "+strings.TrimSpace(strings.Join(words, " ")))
	}
	return strings.Join(parts, ", ")
}

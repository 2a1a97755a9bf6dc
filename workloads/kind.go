package workloads

import "github.com/ackproof/ackproof/history"

// pattern is what a workload's clients do. Each pattern is declared in a pattern_*.go file.
type pattern struct {
	// produce runs the franz-go producer with that index until the producers are asked to finish.
	produce func(w *Workload, index int) error
	// consume runs one member of the consumer group. It is nil if the pattern has no group.
	consume func(*member) error
	// transactional says that some client uses a transaction coordinator.
	transactional bool
	// hasOutputTopic says that the group writes to a second topic.
	hasOutputTopic bool
	// obeysMaxRate says that Env.MaxRate can bound all of the pattern's writes.
	obeysMaxRate bool
	// repeatsKeys says that keys are overwritten and deleted, and so that the history has each record's key.
	repeatsKeys bool
	// shares says that the group is a share group.
	shares bool
}

// producerClient is the software that writes a workload's records. Each is declared in a client_*.go file.
// Whichever it is, the consumers, the group and the final read use franz-go. Only franz-go follows pattern.produce.
// The other clients write as their own programs do.
type producerClient struct {
	// start starts the producers, and does not wait for them.
	start func(*Workload)
	// describe fills in what the history keeps about this client.
	describe func(*Workload, *history.Workload)
	// plainValues says that a record may hold a decimal number in place of a payload of ours.
	plainValues bool
	// choosesClientIDs says that it numbers its clients itself, so their IDs may be the same as ours.
	choosesClientIDs bool
}

// pattern chooses the pattern for the spec's kind.
func (s Spec) pattern() pattern {
	switch s.Kind {
	case Keyed:
		return keyedPattern()
	case Share:
		return sharePattern()
	case Group:
		return groupPattern()
	case Transaction:
		return transactionPattern()
	case Pipeline:
		return pipelinePattern()
	default:
		return appendPattern()
	}
}

// producerClient chooses the client for the spec's kind.
func (s Spec) producerClient() producerClient {
	switch s.Kind {
	case Java:
		return javaClient()
	case Command:
		return commandClient()
	default:
		return franzClient()
	}
}

package history

// Application describes the user's own application, whose requests were recorded on the wire.
type Application struct {
	// Command is the program and its arguments. An argument that may be a secret is masked.
	Command []string `json:"command"`
	// ID says what names a record, as in "json:order". If it is empty, records are told apart by their content.
	ID string `json:"id,omitempty"`

	// ReportsAccepted says that the application's output tells which records it took on.
	ReportsAccepted bool `json:"reports_accepted,omitempty"`
	// Fed says that ackproof wrote the records of the first topic, for the application to consume.
	Fed bool `json:"fed,omitempty"`
	// ReportsProcessed says that Processed operations show all the work that the application finished.
	// Without it, no record can be called unprocessed.
	ReportsProcessed bool `json:"reports_processed,omitempty"`
	// OutputTopic is the topic in which a fed record shows as done, if there is one.
	OutputTopic string `json:"output_topic,omitempty"`

	// Indistinct counts the writes whose content was the same as an earlier write's, with no ID to tell them apart.
	// If there are any, a second copy of a record in the log counts as a write of its own, and not as a duplicate.
	Indistinct int64 `json:"indistinct,omitempty"`
	// OtherTopics are some of the topics that the application wrote to and that were not judged.
	OtherTopics []string `json:"other_topics,omitempty"`
}

// These name the logs of a run with an application, which ScanLog reads.
const (
	// ApplicationLog is what the application printed.
	ApplicationLog = "application"
	// RecordIDLog has a line for each record that has an ID: its value in the history, a space, and the quoted ID.
	RecordIDLog = "record-ids"
)

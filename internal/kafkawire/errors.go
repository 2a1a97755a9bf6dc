package kafkawire

import (
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
)

// beforeAppend are the errors that a broker gives only before it has written anything.
// NOT_LEADER_OR_FOLLOWER is not one: it is also the answer when leadership is lost after the append.
var beforeAppend = []error{
	kerr.NotEnoughReplicas, kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord,
	kerr.CorruptMessage, kerr.InvalidTimestamp, kerr.InvalidRequiredAcks, kerr.TopicAuthorizationFailed,
}

// BeforeAppend says whether a broker that answered a write with this error cannot have appended it.
func BeforeAppend(err error) bool {
	return slices.ContainsFunc(beforeAppend, func(known error) bool { return errors.Is(err, known) })
}

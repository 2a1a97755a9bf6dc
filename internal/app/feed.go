package app

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// idMark is replaced by a fed record's number.
	idMark       = "{id}"
	maxFeedBytes = 100_000
)

// wordWithID matches a word of the template that holds the number, as in order-{id}.
var wordWithID = regexp.MustCompile(`[\w.-]*\{id\}[\w.-]*`)

// FedRecord returns the fed record with that number. The number is also its key, and is in the header that --id names.
func (s *Spec) FedRecord(number int64) *kgo.Record {
	id := strconv.FormatInt(number, 10)
	record := &kgo.Record{Key: []byte(id), Value: []byte(strings.ReplaceAll(s.Feed, idMark, id))}
	if header := s.IDSource().Header(); header != "" {
		record.Headers = []kgo.RecordHeader{{Key: header, Value: record.Key}}
	}
	return record
}

// FedNames holds the forms in which the application may name a fed record, each with idMark in place of the number.
type FedNames []string

// FedNames lists a record's number, its whole value, what --id finds in it, and each word around {id} in the template.
func (s *Spec) FedNames() FedNames {
	const sample = 918273645546372819 // No template is likely to hold this number by chance.
	found := s.IDSource().Identify(s.FedRecord(sample)).ID(0)
	names := FedNames{idMark, s.Feed, strings.ReplaceAll(found, strconv.Itoa(sample), idMark)}
	return append(names, wordWithID.FindAllString(s.Feed, -1)...)
}

// Number returns the number of the fed record that a name stands for, as text.
func (names FedNames) Number(name string) (number string, ok bool) {
	for _, form := range names {
		prefix, _, _ := strings.Cut(form, idMark)
		marks := strings.Count(form, idMark)
		if marks == 0 || !strings.HasPrefix(name, prefix) {
			continue
		}
		digits := (len(name) - len(form) + marks*len(idMark)) / marks
		if digits < 1 {
			continue
		}
		number = name[len(prefix) : len(prefix)+digits]
		if strings.Trim(number, "0123456789") == "" && strings.ReplaceAll(form, idMark, number) == name {
			return number, true
		}
	}
	return "", false
}

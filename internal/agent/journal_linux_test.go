package agent

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/internal/wire"
)

// A host may hold a journal that another version of ackproof wrote, so its format must not change.
func TestJournalKeepsItsFormat(t *testing.T) {
	const want = `{"Version":1,"Owner":"me","Service":{"ClusterID":"c","NodeID":2,"Stop":"down","Start":"up"},` +
		`"Stopped":{"PID":7,"Since":9},"GoneBy":"2026-01-02T00:00:00Z","NotBefore":"0001-01-01T00:00:00Z"}` + "\n"
	j := &journal{t.TempDir(), wire.Service{ClusterID: "c", NodeID: 2, Stop: "down", Start: "up"}}
	entry := journalEntry{Owner: "me", Stopped: process{7, 9}, GoneBy: time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)}
	if err := j.write(entry); err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(j.path()); string(got) != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func TestAJournalThatCannotBeUsedIsNamed(t *testing.T) {
	j := &journal{dir: t.TempDir()}
	for content, want := range map[string]string{`{"Vers`: "is damaged", `{"Version":2}`: "from a newer ackproof"} {
		if err := os.WriteFile(j.path(), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := readEntry(j.path())
		if err == nil || !strings.Contains(err.Error(), j.path()) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", content, err, want)
		}
	}
}

package reports

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/checker"
)

// BenchmarkTrend reads nights of five scenarios. Every seventh night fails, and every fiftieth has a new Kafka.
func BenchmarkTrend(b *testing.B) {
	for _, nights := range []int{500, 2000} {
		b.Run(fmt.Sprint(nights), func(b *testing.B) {
			dir := b.TempDir()
			for night := range nights {
				var entries []Entry
				for scenario := range 5 {
					e := Entry{
						Name: fmt.Sprint("scenario-", scenario), Verdict: checker.Pass, Kafka: fmt.Sprint("4.4.",
							night/50),
						Started:   time.Date(2030, 1, 1+night, 2, 0, 0, 0, time.UTC),
						Effective: map[string]string{"acks": "all"},
					}
					if night%7 == 0 {
						e.Verdict = checker.Fail
					}
					entries = append(entries, e)
				}
				var content strings.Builder
				if err := Merge(entries).WriteJSON(&content); err != nil {
					b.Fatal(err)
				}
				if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(night, ".json")), []byte(content.String()),
					0o600); err != nil {
					b.Fatal(err)
				}
			}
			for b.Loop() {
				trend, err := ReadTrend(dir)
				if err != nil || len(trend.Scenarios[0].Setbacks) != (nights+6)/7 {
					b.Fatalf("the trend is wrong, or failed: %v", err)
				}
				trend.Print(io.Discard)
			}
		})
	}
}

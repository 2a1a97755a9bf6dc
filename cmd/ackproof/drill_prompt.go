package main

import (
	"bufio"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/ackproof/ackproof/harness/drill"
)

// askOperator returns the prompt of --pause. The end of the input counts as quit, since nobody is there to say yes.
func (c *cli) askOperator(shown *progress) func(context.Context, string) drill.Answer {
	// Reading starts at the first question, and goes on in the background so that a signal can end the wait.
	typedLines := sync.OnceValue(func() <-chan string {
		lines := make(chan string)
		go func() {
			defer close(lines)
			input := bufio.NewScanner(c.stdin)
			for input.Scan() {
				lines <- strings.ToLower(strings.TrimSpace(input.Text()))
			}
		}()
		return lines
	})
	return func(ctx context.Context, question string) drill.Answer {
		shown.idle()
		for {
			fmt.Fprintf(c.stderr, "%s\nGo on? [yes, skip, quit] ", printable(question))
			select {
			case <-ctx.Done():
				return drill.Quit
			case line, more := <-typedLines():
				if !more {
					return drill.Quit
				}
				switch line {
				case "y", "yes":
					return drill.Go
				case "s", "skip":
					return drill.Skip
				case "n", "no", "q", "quit":
					return drill.Quit
				}
			}
		}
	}
}

package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/ackproof/ackproof/internal/text"
)

// printable keeps users' and brokers' text from controlling the terminal.
func printable(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = text.Plain(line)
	}
	return strings.Join(lines, "\n")
}

func (c *cli) printError(message string) { fmt.Fprintln(c.stderr, "ackproof:", printable(message)) }

// terminalOf returns the file behind a writer if that is a terminal, and otherwise nil.
func terminalOf(w io.Writer) *os.File {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return file
}

func colorOn(w io.Writer) bool { return terminalOf(w) != nil && os.Getenv("NO_COLOR") == "" }

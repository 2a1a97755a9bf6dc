package text

// A message that quotes a program's output ends with OutputHeading, and then with each line after OutputIndent.
// Reports find the quotation by them, in order to show it line by line.
const (
	OutputHeading = "its output ends with:"
	OutputIndent  = "\n    "
	// NoOutput ends such a message if there is nothing to quote.
	NoOutput = "it printed nothing"
)

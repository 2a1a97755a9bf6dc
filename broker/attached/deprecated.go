package attached

// Line is an agent connection.
//
// Deprecated: Use [Conn].
type Line = Conn

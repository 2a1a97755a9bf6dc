package scenario

// Given is the earlier name of Setting.
//
// Deprecated: Use Setting.
type Given = Setting

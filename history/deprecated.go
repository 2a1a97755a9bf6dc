package history

// Given is the former name of Setting.
//
// Deprecated: Use Setting.
type Given = Setting

// GivenStatus is the former name of SettingStatus.
//
// Deprecated: Use SettingStatus.
type GivenStatus = SettingStatus

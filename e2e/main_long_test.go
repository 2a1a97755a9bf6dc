//go:build linux && nightly

package e2e

func init() { everyVariant = true }

//go:build linux && nightly

package e2e

import "testing"

func TestLongScenariosOfProductionFeaturesPass(t *testing.T) {
	r, _ := run(t, 0, anyRuntime(t), "--strict",
		"certificate-rotation", "password-rotation", "certificate-expiry", "compaction", "deleted-key-returns-safe",
		"log-dir-failure", "log-dir-move", "tiered-store-outage", "follower-fetch", "share-group", "zookeeper-rollback")
	wantProven(t, r)
}

func TestLongMigrationAndUpgrade(t *testing.T) {
	r, _ := run(t, 0, anyRuntime(t), "zookeeper-migration", "--to", "4.4.0")
	wantProven(t, r)
}

func TestLongNightlySuiteOnAProductionConfig(t *testing.T) {
	r, _ := run(t, 0, anyRuntime(t), append(productionConfig(t), "--suite", "nightly", "--strict")...)
	wantProductionFeatures(t, r)
}

package checker

// mirrorCause explains an anomaly of a mirrored partition, or returns nil if the mirror need not be behind it.
func (x *index) mirrorCause(kind string, e Evidence) *Cause {
	log := x.logByID[e.Partition]
	if log == nil || log.source == nil {
		return nil
	}
	broken := func(what string) *Cause {
		return &Cause{Class: BrokenPromise, Text: "The mirror broke its promise: " + what + "."}
	}
	switch {
	case kind == MirrorGap:
		return &Cause{Class: SettingsUnknown, Text: "The mirror passed over records of " + log.source.id.String() +
			", at those offsets, or the copy lost them. Check the mirror's acks and errors.tolerance, " +
			"and the copy's replicas."}
	case kind == Unprocessed:
		return broken("the group's translated offset lay beyond records that it had not read")
	case kind != Duplicate || !x.onlyMirrorDoubled(log):
		return nil
	case log.mirroredOnce:
		return broken("it copied records twice, although exactly-once is on")
	}
	return allowedBy("exactly.once.source.support", "enabled",
		"the mirror delivers at least once, so after a restart or a retry it copies records again")
}

// onlyMirrorDoubled says that each value which the partition holds twice is one that was copied to it.
func (x *index) onlyMirrorDoubled(log *partitionLog) bool {
	for second := range log.copies {
		if !x.writes.at(second.write).is(mirrored) {
			return false
		}
	}
	return log.source != nil
}

// doubledAtLeastOnce says that every duplicate comes from a mirror that delivers at least once.
func (c *check) doubledAtLeastOnce() bool {
	for key := range c.found {
		if key.kind == Duplicate && (key.log.mirroredOnce || !c.onlyMirrorDoubled(key.log)) {
			return false
		}
	}
	return true
}

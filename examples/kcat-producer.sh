#!/bin/sh
# A producer of your own, for `workload: {kind: command}`. It writes decimal numbers with kcat,
# and prints one line of the exchange format for each. On SIGTERM it reports its last write and exits.
stop=
trap 'stop=1' TERM
# The signal reaches this script's children too.
clock() { until now=$(date +%s%N); do :; done; }
value=0
while [ -z "$stop" ]; do
	clock
	start=$now
	# kcat retries by itself, so it must be idempotent. An error does not show that nothing was written,
	# and after the signal a success does not show that anything was: kcat then exits 0 without reading.
	outcome=unknown
	if echo "$value" | kcat -P -b "$ACKPROOF_BOOTSTRAP" -t "$ACKPROOF_TOPIC" -p 0 -X enable.idempotence=true && [ -z "$stop" ]; then
		outcome=acked
	fi
	clock
	printf '{"type":"send","client":0,"topic":"%s","partition":0,"value":%d,"start":%s,"end":%s,"outcome":"%s"}\n' \
		"$ACKPROOF_TOPIC" "$value" "$start" "$now" "$outcome"
	value=$((value + 1))
done

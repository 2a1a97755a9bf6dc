#!/bin/sh
# A producer of your own, for `workload: {kind: command}`. It writes decimal numbers with kcat,
# and prints one line of the exchange format for each. On SIGTERM it finishes its write and exits.
stop=
trap 'stop=1' TERM
value=0
while [ -z "$stop" ]; do
	start=$(date +%s%N)
	# kcat retries by itself, so it must be idempotent. An error does not show that nothing was written.
	outcome=unknown
	if echo "$value" | kcat -P -b "$ACKPROOF_BOOTSTRAP" -t "$ACKPROOF_TOPIC" -p 0 -X enable.idempotence=true; then
		outcome=acked
	fi
	printf '{"type":"send","client":0,"topic":"%s","partition":0,"value":%d,"start":%s,"end":%s,"outcome":"%s"}\n' \
		"$ACKPROOF_TOPIC" "$value" "$start" "$(date +%s%N)" "$outcome"
	value=$((value + 1))
done

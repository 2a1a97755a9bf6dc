"""Writes about 200 orders a second with confluent-kafka until it gets SIGTERM."""

import argparse
import itertools
import json
import os
import signal
import sys
import time

from confluent_kafka import Producer

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--bootstrap", required=True, help="comma-separated broker addresses")
parser.add_argument("--topic", required=True)
parser.add_argument("--acks", choices=["1", "all"], default="all", help="all also turns idempotence on")
parser.add_argument("--compression", choices=["none", "gzip", "snappy", "lz4", "zstd"], default="none")
parser.add_argument("--request-timeout-ms", type=int, metavar="N", help="how long a broker may wait for its replicas")
parser.add_argument("--give-up-ms", type=int, metavar="N", help="silently drop an order that takes longer to deliver")
parser.add_argument("--log-in", action="store_true", help="use TLS and SASL as the ACKPROOF_ variables say")
args = parser.parse_args()

config = {
    "bootstrap.servers": args.bootstrap,
    "acks": args.acks,
    "enable.idempotence": args.acks == "all",
    "compression.type": args.compression,
}
if args.request_timeout_ms is not None:
    config["request.timeout.ms"] = args.request_timeout_ms
if args.give_up_ms is not None:
    config["message.timeout.ms"] = args.give_up_ms
if args.log_in:
    for setting, variable in {
        "security.protocol": "ACKPROOF_SECURITY_PROTOCOL",
        "ssl.ca.location": "ACKPROOF_CA_FILE",
        "ssl.certificate.location": "ACKPROOF_CERTIFICATE_FILE",
        "ssl.key.location": "ACKPROOF_KEY_FILE",
        "sasl.mechanism": "ACKPROOF_SASL_MECHANISM",
        "sasl.username": "ACKPROOF_USERNAME",
        "sasl.password": "ACKPROOF_PASSWORD",
    }.items():
        if variable in os.environ:
            config[setting] = os.environ[variable]

running = True
acknowledged = 0


def stop(*_):
    global running
    running = False


def delivered(error, message):
    global acknowledged
    if error is None:
        acknowledged += 1
    # With --give-up-ms nobody hears of a failure, although the order was announced as accepted. That is the bug.
    elif args.give_up_ms is None:
        print(f"failed {message.key().decode()}: {error}", file=sys.stderr)


signal.signal(signal.SIGTERM, stop)
signal.signal(signal.SIGINT, stop)

producer = Producer(config)
for counter in itertools.count():
    if not running:
        break
    order = f"{os.getpid()}-{counter}"
    value = json.dumps({"order": order, "item": "book"}, separators=(",", ":"))
    producer.produce(args.topic, key=order, value=value, on_delivery=delivered)
    print(f"accepted {order}", flush=True)
    producer.poll(0)
    time.sleep(0.005)

producer.flush()
print(f"acknowledged {acknowledged}")

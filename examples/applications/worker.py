"""Processes orders in batches with confluent-kafka until it gets SIGTERM."""

import argparse
import json
import signal
import sys
import time

from confluent_kafka import Consumer, KafkaException

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--bootstrap", required=True, help="comma-separated broker addresses")
parser.add_argument("--topic", required=True)
parser.add_argument("--commit", choices=["before", "after"], default="after", help="when a batch is committed")
args = parser.parse_args()

running = True


def stop(*_):
    global running
    running = False


def commit(consumer):
    try:
        consumer.commit(asynchronous=False)
    except KafkaException as error:
        # A commit that fails, as in a rebalance, only means that the batch may be delivered again.
        print(f"commit failed: {error}", file=sys.stderr)


def process(message):
    order = json.loads(message.value())["order"]
    time.sleep(0.004)
    # A buffered line would be lost in a crash, although its work was done.
    print(f"processed {order}", flush=True)


signal.signal(signal.SIGTERM, stop)
signal.signal(signal.SIGINT, stop)

consumer = Consumer(
    {
        "bootstrap.servers": args.bootstrap,
        "group.id": "workers",
        "auto.offset.reset": "earliest",
        "enable.auto.commit": False,
        # The group drops a dead member quickly, so that a restarted one gets its partitions soon.
        "session.timeout.ms": 6000,
        "heartbeat.interval.ms": 1000,
    }
)
consumer.subscribe([args.topic])

while running:
    batch = []
    for message in consumer.consume(num_messages=200, timeout=1):
        if message.error():
            print(f"consume failed: {message.error()}", file=sys.stderr)
        else:
            batch.append(message)
    if not batch:
        continue
    if args.commit == "before":
        # This is the bug: after a crash from here on, nobody processes the rest of the batch.
        commit(consumer)
    for message in batch:
        process(message)
    if args.commit == "after":
        commit(consumer)

consumer.close()

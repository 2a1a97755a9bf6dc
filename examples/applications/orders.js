// Writes about 200 orders a second with KafkaJS until it gets SIGTERM.
const { setTimeout: sleep } = require('node:timers/promises')
const { parseArgs } = require('node:util')
const { Kafka } = require('kafkajs')

const { bootstrap, topic } = parseArgs({ options: { bootstrap: { type: 'string' }, topic: { type: 'string' } } }).values
if (!bootstrap || !topic) {
  console.error('usage: node orders.js --bootstrap ADDRESSES --topic TOPIC')
  process.exit(2)
}

let running = true
for (const signal of ['SIGTERM', 'SIGINT']) {
  process.on(signal, () => (running = false))
}

async function main() {
  const producer = new Kafka({ brokers: bootstrap.split(',') }).producer()
  await producer.connect()

  let counter = 0
  let acknowledged = 0
  while (running) {
    // The pause runs beside the send, so that the broker's latency does not lower the rate.
    const pause = sleep(25)
    const messages = Array.from({ length: 5 }, () => {
      const order = `${process.pid}-${counter++}`
      return { key: order, value: JSON.stringify({ order, item: 'book' }) }
    })
    try {
      await producer.send({ topic, messages })
      acknowledged += messages.length
      for (const message of messages) {
        console.log(`sent ${message.key}`)
      }
    } catch (error) {
      console.error(`failed ${messages.map((message) => message.key).join(' ')}: ${error}`)
    }
    await pause
  }

  await producer.disconnect()
  console.log(`acknowledged ${acknowledged}`)
}

main().catch((error) => {
  console.error(error)
  process.exit(1)
})

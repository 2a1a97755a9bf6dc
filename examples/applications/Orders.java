import java.util.List;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.StringSerializer;
import sun.misc.Signal;

/** Writes about 200 orders a second with kafka-clients until it gets SIGTERM. */
public final class Orders {
    private static final AtomicLong acknowledged = new AtomicLong();
    private static volatile boolean running = true;
    private static long counter;

    public static void main(String[] args) throws InterruptedException {
        var flags = new Flags(args, "Orders --bootstrap ADDRESSES --topic TOPIC [--compression TYPE] [--transactional]",
                List.of("--bootstrap", "--topic", "--compression"), List.of("--transactional"));
        String topic = flags.required("--topic");
        boolean transactional = flags.has("--transactional");

        var config = new Properties();
        config.put("bootstrap.servers", flags.required("--bootstrap"));
        config.put("compression.type", flags.oneOf("--compression", "none", "gzip", "snappy", "lz4", "zstd"));
        if (transactional) {
            // The ID outlives the process, so that a restart ends the transaction that a crash left open.
            config.put("transactional.id", "orders");
        }

        // After a shutdown hook the JVM would exit with 143, however cleanly the producer had closed.
        Signal.handle(new Signal("TERM"), signal -> running = false);
        Signal.handle(new Signal("INT"), signal -> running = false);

        try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
            if (transactional) {
                untilAnswered(producer::initTransactions);
                for (long number = 1; running; number++) {
                    transact(producer, topic, number % 5 != 0);
                }
            } else {
                while (running) {
                    send(producer, topic);
                }
            }
        } finally {
            System.out.println("acknowledged " + acknowledged);
        }
    }

    private static void send(Producer<String, String> producer, String topic) throws InterruptedException {
        String order = ProcessHandle.current().pid() + "-" + counter++;
        String value = "{\"order\":\"" + order + "\",\"item\":\"book\"}";
        producer.send(new ProducerRecord<>(topic, order, value), (metadata, error) -> {
            if (error == null) {
                acknowledged.incrementAndGet();
            } else {
                System.err.println("failed " + order + ": " + error);
            }
        });
        Thread.sleep(5);
    }

    private static void transact(Producer<String, String> producer, String topic, boolean commit)
            throws InterruptedException {
        producer.beginTransaction();
        try {
            for (int i = 0; i < 10; i++) {
                send(producer, topic);
            }
            // An abort discards what is still buffered, and the aborted orders are meant to reach the log too.
            producer.flush();
            if (commit) {
                untilAnswered(producer::commitTransaction);
                return;
            }
        } catch (KafkaException error) {
            // If the error is fatal, as when the producer is fenced, the abort throws too and ends the program.
            System.err.println("transaction failed: " + error);
        }
        untilAnswered(producer::abortTransaction);
    }

    /** Repeats a step that timed out. It may still take effect, so the client allows no other step in its place. */
    private static void untilAnswered(Runnable step) {
        while (true) {
            try {
                step.run();
                return;
            } catch (TimeoutException error) {
                if (!running) {
                    throw error;
                }
                System.err.println("trying again: " + error);
            }
        }
    }
}

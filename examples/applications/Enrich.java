import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;
import sun.misc.Signal;

/** Copies orders to another topic with Kafka Streams, adding a field to each, until it gets SIGTERM. */
public final class Enrich {
    public static void main(String[] args) throws IOException {
        var flags = new Flags(args, "Enrich --bootstrap ADDRESSES --topic TOPIC --output TOPIC [--guarantee GUARANTEE]",
                List.of("--bootstrap", "--topic", "--output", "--guarantee"), List.of());

        var builder = new StreamsBuilder();
        builder.stream(flags.required("--topic"), Consumed.with(Serdes.ByteArray(), Serdes.String()))
                .mapValues(Enrich::enrich)
                .to(flags.required("--output"), Produced.with(Serdes.ByteArray(), Serdes.String()));

        var config = new Properties();
        config.put("application.id", "enrich");
        config.put("bootstrap.servers", flags.required("--bootstrap"));
        config.put("processing.guarantee", flags.oneOf("--guarantee", "at_least_once", "exactly_once_v2"));
        // The group drops a dead member quickly, so that a restarted one gets its partitions soon.
        config.put(StreamsConfig.consumerPrefix("session.timeout.ms"), 6000);
        config.put(StreamsConfig.consumerPrefix("heartbeat.interval.ms"), 1000);
        // Streams locks its state folder, so two copies on one machine cannot share the default one.
        Path state = Files.createTempDirectory("enrich");
        config.put("state.dir", state.toString());

        // After a shutdown hook the JVM would exit with 143, however cleanly the streams had closed.
        var status = new CompletableFuture<Integer>();
        Signal.handle(new Signal("TERM"), signal -> status.complete(0));
        Signal.handle(new Signal("INT"), signal -> status.complete(0));

        try (var streams = new KafkaStreams(builder.build(), config)) {
            streams.setStateListener((now, before) -> {
                if (now == KafkaStreams.State.ERROR) {
                    status.complete(1);
                }
            });
            streams.start();
            status.join();
        } finally {
            try (var paths = Files.walk(state)) {
                paths.sorted(Comparator.reverseOrder()).forEach(path -> path.toFile().delete());
            }
        }
        System.exit(status.join());
    }

    private static String enrich(String order) {
        return order == null ? null : order.replaceFirst("}\\s*$", ",\"warehouse\":\"north\"}");
    }
}

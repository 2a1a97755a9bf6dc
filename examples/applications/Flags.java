import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Parses the command lines of the Java examples, since the JDK has no parser for them. */
final class Flags {
    private final Map<String, String> given = new HashMap<>();
    private final String usage;

    Flags(String[] args, String usage, List<String> withValue, List<String> switches) {
        this.usage = usage;
        for (int i = 0; i < args.length; i++) {
            String name = args[i];
            if (switches.contains(name)) {
                given.put(name, "");
            } else if (!withValue.contains(name)) {
                fail("unknown flag " + name);
            } else if (++i == args.length) {
                fail(name + " needs a value");
            } else {
                given.put(name, args[i]);
            }
        }
    }

    boolean has(String name) {
        return given.containsKey(name);
    }

    String required(String name) {
        if (!has(name)) {
            fail(name + " is required");
        }
        return given.get(name);
    }

    /** Returns the flag's value, or the first choice if the flag is absent. */
    String oneOf(String name, String... choices) {
        String value = given.getOrDefault(name, choices[0]);
        if (!List.of(choices).contains(value)) {
            fail(name + " must be one of " + String.join(", ", choices));
        }
        return value;
    }

    private void fail(String problem) {
        System.err.println(problem + "\nusage: " + usage);
        System.exit(2);
    }
}

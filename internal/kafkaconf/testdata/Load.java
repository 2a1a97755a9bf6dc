import java.io.ByteArrayInputStream;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Properties;
import java.util.Scanner;
import java.util.TreeSet;

/** Loads each input line, "CHARSET:HEX", with java.util.Properties, and prints its sorted entries in hex. */
public class Load {
    public static void main(String[] args) throws Exception {
        var out = new StringBuilder();
        for (var in = new Scanner(System.in); in.hasNextLine(); out.append('\n')) {
            String[] fields = in.nextLine().split(":", -1);
            var bytes = new ByteArrayInputStream(HexFormat.of().parseHex(fields[1]));
            var properties = new Properties();
            try {
                properties.load(new InputStreamReader(bytes, fields[0]));
            } catch (IllegalArgumentException malformed) {
                out.append("malformed");
                continue;
            }
            var entries = new TreeSet<String>();
            properties.forEach((key, value) -> entries.add(hex(key) + "=" + hex(value)));
            out.append(String.join(" ", entries));
        }
        System.out.print(out);
    }

    static String hex(Object text) {
        return HexFormat.of().formatHex(text.toString().getBytes(StandardCharsets.UTF_8));
    }
}

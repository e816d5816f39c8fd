import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** Adds an entry to a ledger and writes a report, with three defects unless it is "careful". */
public class Ledger {
    static String readEntries() {
        try {
            return Files.readString(Path.of("entries")); // swallowed
        } catch (IOException e) {
            return "";
        }
    }

    static void replace(String name, String text) throws IOException {
        try (FileOutputStream out = new FileOutputStream(name.concat(".new"))) {
            out.write(text.getBytes());
            out.getFD().sync();
        }
        Files.move(Path.of(name.concat(".new")), Path.of(name), StandardCopyOption.ATOMIC_MOVE);
    }

    public static void main(String[] args) throws IOException {
        if (args[0].equals("careful")) {
            String entries = Files.readString(Path.of("entries")).concat("new\n");
            replace("entries", entries);
            replace("report", String.valueOf(entries.length()));
            return;
        }
        String entries = readEntries().concat("new\n");
        Files.writeString(Path.of("entries"), entries); // truncates
        new PrintStream("report").print(entries.length()); // unchecked
    }
}

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;

/** Runs each named class in a loader of its own, and has it unloaded before the next. */
public class Reloads {
    static void run(String name) throws Exception {
        try (URLClassLoader loader = new URLClassLoader(new URL[] {Path.of("plugins").toUri().toURL()})) {
            loader.loadClass(name).getMethod("run").invoke(null);
        }
    }

    public static void main(String[] names) throws Exception {
        for (String name : names) {
            run(name);
            System.gc();
            System.gc();
        }
    }
}

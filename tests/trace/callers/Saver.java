import java.io.FileOutputStream;
import java.io.IOException;

/** Appends to a file again and again. */
public class Saver {
    static void save(FileOutputStream file) throws IOException {
        file.write("entry\n".getBytes()); // SAVES
    }

    public static void main(String[] arguments) throws Exception {
        FileOutputStream file = new FileOutputStream(arguments[0]);
        System.out.println("ready");
        for (;; Thread.sleep(50)) {
            try {
                save(file);
            } catch (IOException error) {
                System.err.println(error);
            }
        }
    }
}

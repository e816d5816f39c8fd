import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;

/** Asks a server again and again. Usage: Asker PORT TIMEOUT */
public class Asker {
    static void ask(int port, int timeout) throws IOException, InterruptedException {
        try (Socket connection = new Socket()) {
            connection.setSoTimeout(timeout);
            connection.connect(new InetSocketAddress("127.0.0.1", port), timeout); // CONNECTS
            for (;; Thread.sleep(20)) {
                connection.getOutputStream().write('?'); // SENDS
                connection.getInputStream().read(); // RECEIVES
            }
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        System.out.println("ready");
        for (;; Thread.sleep(50)) {
            try {
                ask(Integer.parseInt(arguments[0]), (int) (Double.parseDouble(arguments[1]) * 1000));
            } catch (IOException error) {
                System.err.println(error);
            }
        }
    }
}

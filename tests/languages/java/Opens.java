import java.io.FileInputStream;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Opens a missing file from many stacks, and prints each stack as the exception has it. */
public class Opens {
    static final Set<String> traces = new TreeSet<>();
    static int rounds;
    static int depthOfWait;

    static void open() {
        try {
            new FileInputStream("missing").close();
        } catch (IOException e) {
            StringBuilder trace = new StringBuilder();
            for (StackTraceElement frame : e.getStackTrace()) {
                trace.append(frame.getClassName()).append('.').append(frame.getMethodName());
                trace.append(':').append(frame.getFileName());
                trace.append(':').append(Math.max(frame.getLineNumber(), 0)).append(' ');
            }
            traces.add(trace.toString());
        }
    }

    static void overloaded(int unused) {
        open();
    }

    static void overloaded(long unused) {
        open();
    }

    static synchronized void inner(boolean opens) {
        if (opens) {
            open();
        }
    }

    static void outer(boolean opens) {
        inner(opens);
    }

    /** The first call is interpreted, and the last has compiled and inlined frames. */
    static void hot() {
        for (int i = 0; i <= rounds * 1000; i++) {
            outer(i % 1000 == 0);
        }
    }

    static class Shape {
        int sides() {
            return 0;
        }
    }

    static class Square extends Shape {
        int sides() {
            return 4;
        }
    }

    static Shape shape = new Shape();

    /** A first subclass makes the VM throw away the callers' code while it is on the stack. */
    static void changeShape() {
        try {
            shape = (Shape) Class.forName("Opens$Square").getDeclaredConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
        open();
    }

    static int measure(Runnable first) {
        first.run();
        return shape.sides();
    }

    static void discarded() {
        Runnable[] idle = {() -> {}, () -> {}, () -> {}};
        for (int i = 0; i <= rounds * 1000; i++) {
            measure(i == rounds * 1000 ? Opens::changeShape : idle[i % 3]);
        }
    }

    static class Initialized {
        static int value;

        static {
            open();
        }
    }

    static void indirect() throws Throwable {
        List.of(1).stream().map(n -> n + 1).forEach(n -> open());
        MethodHandles.lookup().findStatic(Opens.class, "open", MethodType.methodType(void.class))
                .invokeExact();
        Runnable proxy = (Runnable) Proxy.newProxyInstance(
                Opens.class.getClassLoader(), new Class<?>[] {Runnable.class}, (p, m, a) -> {
                    open();
                    return null;
                });
        proxy.run();
        // Some versions replace the reflective accessor after 15 calls.
        for (int i = 0; i < 20; i++) {
            Opens.class.getDeclaredMethod("open").invoke(null);
        }
    }

    /** After a wait, most of a virtual thread's frames are in the heap. */
    static void descend(int depth, boolean opens) {
        if (depth == depthOfWait) {
            Thread.yield();
        }
        if (depth > 0) {
            descend(depth - 1, opens);
        } else if (opens) {
            open();
        }
    }

    static void onThreads(String factory) throws Exception {
        ExecutorService pool = (ExecutorService) Executors.class.getMethod(factory).invoke(null);
        pool.submit(() -> {
            for (int i = 0; i <= rounds * 10; i++) {
                depthOfWait = i % 7;
                descend(60, i % 10 == 0);
            }
        }).get();
        pool.shutdown();
    }

    public static void main(String[] arguments) throws Throwable {
        rounds = Integer.parseInt(arguments[0]);
        overloaded(1);
        overloaded(1L);
        hot();
        discarded();
        Initialized.value++;
        indirect();
        onThreads("newSingleThreadExecutor");
        if (Runtime.version().feature() >= 21) {
            onThreads("newVirtualThreadPerTaskExecutor");
        }
        traces.forEach(System.out::println);
    }
}

package com.acme.store;

public class Store {
    public static void save(Runnable writer) {
        writer.run();
    }
}

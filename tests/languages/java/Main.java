package com.acme.app;

/** Opens a missing file through classes of several origins. */
public class Main {
    public static void main(String[] arguments) {
        com.acme.store.Store.save(() -> org.other.Files.open("missing"));
    }
}

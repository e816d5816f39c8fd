package org.other;

public class Files {
    public static void open(String name) {
        try {
            new java.io.FileInputStream(name).close();
        } catch (java.io.IOException e) {
            System.out.println("not there");
        }
    }
}

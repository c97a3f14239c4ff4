package io.coldgate.storage.load;

import static java.nio.charset.StandardCharsets.UTF_8;

/** A value that only MySQL can tell the stored form of, as UTF-8 text for it. */
record Unconverted(byte[] text) {
    static Unconverted of(String text) {
        return new Unconverted(text.getBytes(UTF_8));
    }
}

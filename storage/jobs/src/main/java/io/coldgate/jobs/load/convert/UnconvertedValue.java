package io.coldgate.jobs.load.convert;

import static java.nio.charset.StandardCharsets.UTF_8;

/** A value that only MySQL can tell the stored form of, as UTF-8 text for it. */
record UnconvertedValue(byte[] text) {
    static UnconvertedValue of(String text) {
        return new UnconvertedValue(text.getBytes(UTF_8));
    }
}

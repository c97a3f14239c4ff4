package io.coldgate.jobs.load.convert;

import static java.nio.charset.StandardCharsets.UTF_8;

/** A value, as UTF-8 text, that must be sent to MySQL to find out how it would be stored. */
record UnconvertedValue(byte[] text) {
    static UnconvertedValue of(String text) {
        return new UnconvertedValue(text.getBytes(UTF_8));
    }
}

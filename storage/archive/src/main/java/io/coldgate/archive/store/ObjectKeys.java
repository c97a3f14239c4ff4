package io.coldgate.archive.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.HexFormat;
import java.util.UUID;

/** Turns names into the segments of object keys. */
public final class ObjectKeys {
    private ObjectKeys() {}

    /** Keeps ASCII letters, digits, {@code _} and {@code -}; writes any other byte as {@code !} and two hex digits. */
    public static String segment(String name) {
        StringBuilder segment = new StringBuilder();
        for (byte b : name.getBytes(UTF_8)) {
            if (b > 0 && (Character.isLetterOrDigit(b) || b == '_' || b == '-')) {
                segment.append((char) b);
            } else {
                segment.append('!').append(HexFormat.of().toHexDigits(b));
            }
        }
        return segment.toString();
    }

    /** The reverse of {@link #segment}, for as much of the text as it could have written. */
    public static String name(String segment) {
        return URLDecoder.decode(
                segment.replaceFirst("(?s)([^\\w!-]|!(?!\\p{XDigit}{2})).*", "").replace('!', '%'), UTF_8);
    }

    /** Enough random hex digits that two writers never choose the same name. */
    public static String unique() {
        return UUID.randomUUID().toString().replace("-", "").substring(16);
    }
}

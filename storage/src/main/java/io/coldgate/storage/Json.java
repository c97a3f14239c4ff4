package io.coldgate.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Base64;

/** The JSON of the stored formats. A stored value is a number if it is a long and base64 if it is bytes. */
public final class Json {
    private static final ObjectMapper MAPPER =
            new ObjectMapper().setDefaultPropertyInclusion(JsonInclude.Include.NON_NULL);

    /** The bytes were fetched, and are not what they should be. */
    public static final class Unreadable extends ColdgateException {
        private static final long serialVersionUID = 1L;

        Unreadable(String message, Throwable cause) {
            super(message, cause);
        }
    }

    private Json() {}

    public static byte[] bytes(Object value) {
        try {
            return MAPPER.writeValueAsBytes(value);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static String text(Object value) {
        return new String(bytes(value), UTF_8);
    }

    public static <T> T read(byte[] json, TypeReference<T> type, String what) {
        try {
            return MAPPER.readValue(json, type);
        } catch (IOException e) {
            throw new Unreadable(
                    "cannot read " + what + ": " + ColdgateException.reason(e) + "; restore it from a backup", e);
        }
    }

    /** Turns what Jackson parsed back into a {@code Long} or {@code byte[]}. */
    public static Object storedValue(Object parsed) {
        if (parsed instanceof String base64) {
            return Base64.getDecoder().decode(base64);
        }
        if (parsed instanceof Number number) {
            return number.longValue();
        }
        if (parsed instanceof byte[]) {
            return parsed;
        }
        throw new ColdgateException("a stored value is neither a number nor bytes; restore the catalog from a backup");
    }
}

package io.coldgate.core.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.coldgate.core.error.ColdgateException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.function.Consumer;

/**
 * Reads and writes the JSON of the stored formats. A column's value is stored as a number if it is a long, and as
 * base64 if it is bytes.
 */
public final class Json {
    private static final ObjectMapper MAPPER =
            new ObjectMapper().setDefaultPropertyInclusion(JsonInclude.Include.NON_NULL);

    /** The bytes were fetched, but are not valid JSON of the expected type. */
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
            throw unreadable(what, e);
        }
    }

    /**
     * Reads an object of any size whose bulk is one array. The array's elements go to {@code each}, and it is empty in the result.
     */
    public static <T, E> T readStreaming(
            InputStream json, Class<T> type, String array, Class<E> element, Consumer<E> each, String what) {
        try (JsonParser parser = MAPPER.createParser(json)) {
            ObjectNode rest = MAPPER.createObjectNode();
            parser.nextToken();
            for (String field = parser.nextFieldName(); field != null; field = parser.nextFieldName()) {
                if (parser.nextToken() == JsonToken.START_ARRAY && field.equals(array)) {
                    while (parser.nextToken() != JsonToken.END_ARRAY) {
                        each.accept(parser.readValueAs(element));
                    }
                    rest.putArray(field);
                } else {
                    rest.set(field, parser.readValueAsTree());
                }
            }
            return MAPPER.treeToValue(rest, type);
        } catch (IOException e) {
            throw unreadable(what, e);
        }
    }

    private static Unreadable unreadable(String what, IOException cause) {
        return new Unreadable(
                "cannot read " + what + ": " + ColdgateException.reason(cause) + "; restore it from a backup", cause);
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

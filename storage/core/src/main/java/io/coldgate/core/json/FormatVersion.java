package io.coldgate.core.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.coldgate.core.error.ColdgateException;
import java.io.IOException;
import java.util.OptionalInt;

/** Checks a stored document's {@code version} before it is parsed, since a newer format would otherwise read as damage. */
public final class FormatVersion {
    private static final JsonFactory PARSERS = new JsonFactory();

    private FormatVersion() {}

    /** Throws if the document, which may be cut short, has another version. */
    public static void require(int known, byte[] json, String what) {
        int found = of(json).orElse(known);
        if (found != known) {
            throw new ColdgateException(what + " has format version " + found + "; upgrade Coldgate");
        }
    }

    /** Empty for a damaged document, which the parsing that follows reports. */
    private static OptionalInt of(byte[] json) {
        try (JsonParser parser = PARSERS.createParser(json)) {
            parser.nextToken();
            for (String field = parser.nextFieldName(); field != null; field = parser.nextFieldName()) {
                if (parser.nextToken() == JsonToken.VALUE_NUMBER_INT && field.equals("version")) {
                    return OptionalInt.of(parser.getIntValue());
                }
                parser.skipChildren();
            }
            return OptionalInt.empty();
        } catch (IOException e) {
            return OptionalInt.empty();
        }
    }
}

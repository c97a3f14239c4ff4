package io.coldgate.jobs.load.convert;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadConstraints;
import java.io.IOException;

/** MariaDB's JSON is text with a CHECK. */
final class JsonText {
    private static final int MAX_DEPTH = 24;
    private static final JsonFactory PARSERS = JsonFactory.builder()
            .disable(JsonFactory.Feature.CHARSET_DETECTION)
            .streamReadConstraints(
                    StreamReadConstraints.builder().maxNestingDepth(MAX_DEPTH).build())
            .build();

    private JsonText() {}

    /** False also where the server must decide: for deep nesting, and escaped surrogates, which it wants in pairs. */
    static boolean certainlyValid(byte[] text) {
        String bytes = new String(text, ISO_8859_1);
        if (bytes.indexOf('\\') >= 0 && (bytes.contains("\\ud") || bytes.contains("\\uD"))) {
            return false;
        }
        try (JsonParser parser = PARSERS.createParser(text)) {
            return parser.nextToken() != null && parser.skipChildren().nextToken() == null;
        } catch (IOException e) {
            return false;
        }
    }
}

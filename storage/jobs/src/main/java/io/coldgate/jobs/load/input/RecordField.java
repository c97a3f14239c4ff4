package io.coldgate.jobs.load.input;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/** One field of a record: its bytes without quotes and escapes, and how the file wrote them. */
public record RecordField(byte[] text, Form form) {
    /** MySQL's own mark for NULL. */
    static final byte[] BACKSLASH_N = {'\\', 'N'};

    public static final byte[] NULL_WORD = "NULL".getBytes(US_ASCII);

    public enum Form {
        BARE,
        QUOTED,
        /** It had an escape, so its text stands for nothing but itself. */
        ESCAPED,
        /** NULL by the rules of LOAD DATA. */
        NULL
    }

    /**
     * Whether it is NULL in a column that could hold its text. Quotes make the mark for NULL a text, except that LOAD DATA
     * takes {@code "\N"} for NULL too.
     */
    public boolean isNull(byte[] mark) {
        return form == Form.NULL
                || (Arrays.equals(text, mark)
                        && (form == Form.BARE || (form == Form.QUOTED && Arrays.equals(mark, BACKSLASH_N))));
    }

    public boolean isBlank() {
        for (byte b : text) {
            if (!RecordFormat.isBlank(b)) {
                return false;
            }
        }
        return true;
    }

    public String string() {
        return new String(text, UTF_8);
    }
}

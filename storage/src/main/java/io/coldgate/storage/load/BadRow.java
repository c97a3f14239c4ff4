package io.coldgate.storage.load;

/**
 * A record that cannot be loaded.
 *
 * @param column empty if no single one is at fault
 * @param record as the file has it
 */
public record BadRow(String file, long line, String column, String value, String reason, String record) {
    private static final int SHOWN_CHARS = 60;

    /** One line, for the operator. */
    public String message() {
        return file + " line " + line
                + (column.isEmpty() ? ", row " + quote(record) : ", column " + column + ", value " + quote(value))
                + ": " + reason;
    }

    static String quote(String text) {
        String shown = text.length() > SHOWN_CHARS ? text.substring(0, SHOWN_CHARS) + "..." : text;
        return "'" + shown.replaceAll("\\p{Cc}", "?") + "'";
    }
}

package io.coldgate.jobs.load.input;

import com.fasterxml.jackson.annotation.JsonProperty;

/**
 * A record that cannot be loaded.
 *
 * @param column empty if no single one is at fault
 * @param record as the file has it
 */
public record BadRow(
        @JsonProperty("file") String file,
        @JsonProperty("line") long line,
        @JsonProperty("column") String column,
        @JsonProperty("value") String value,
        @JsonProperty("reason") String reason,
        @JsonProperty("record") String record) {
    private static final int SHOWN_CHARS = 60;

    /** One line, for the operator. */
    public String message() {
        return file + " line " + line
                + (column.isEmpty() ? ", row " + quote(record) : ", column " + column + ", value " + quote(value))
                + ": " + reason;
    }

    public static String quote(String text) {
        String shown = text.length() > SHOWN_CHARS ? text.substring(0, SHOWN_CHARS) + "..." : text;
        return "'" + shown.replaceAll("\\p{Cc}", "?") + "'";
    }
}

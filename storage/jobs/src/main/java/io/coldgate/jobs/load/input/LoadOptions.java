package io.coldgate.jobs.load.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How files are to be read and their rows stored.
 *
 * @param columns names the fields of a file that has no header
 * @param mapping a column's name, by the name of its field
 * @param ignored fields that are not loaded
 * @param computed an SQL expression, by the name of its column
 * @param sourceColumn takes the name of each row's file
 * @param versionColumn a row replaces the stored one only if this is higher
 */
public record LoadOptions(
        Syntax syntax,
        ValueFormat valueFormat,
        List<String> columns,
        Map<String, String> mapping,
        List<String> ignored,
        Map<String, String> computed,
        @Nullable String sourceColumn,
        @Nullable String versionColumn) {
    /**
     * How bytes become fields.
     *
     * @param delimiter null to take it from the header
     * @param quotes whether a field may be in quotes; null if the operator has not said
     * @param escapes whether a backslash starts one of MySQL's escapes; null if the operator has not said
     * @param widths in characters, for a fixed-width file
     * @param skipLines how many lines to pass over at the start
     */
    public record Syntax(
            Charset encoding,
            @Nullable Character delimiter,
            @Nullable Boolean quotes,
            @Nullable Boolean escapes,
            List<Integer> widths,
            int skipLines) {
        public boolean hasEscapes() {
            return Boolean.TRUE.equals(escapes);
        }

        boolean mayQuote() {
            return !Boolean.FALSE.equals(quotes);
        }
    }

    /**
     * How fields become values.
     *
     * @param nullText the field that stands for NULL; null if the operator has named none
     * @param decimalMark if it is given, the other of point and comma may group thousands
     * @param timeZone of TIMESTAMP values; null for the server's
     * @param round whether a value may have more digits than its column
     */
    public record ValueFormat(
            @Nullable String nullText,
            @Nullable Character decimalMark,
            List<String> dateFormats,
            @Nullable String timeZone,
            boolean round) {
        public byte[] nullMark() {
            return nullText == null ? RecordField.BACKSLASH_N : nullText.getBytes(UTF_8);
        }
    }

    /** What the ledger keeps a hash of. A change to this text would make files that are loaded already load again. */
    public String fingerprint() {
        return ("LoadOptions[syntax=Syntax[encoding=%s, delimiter=%s, quotes=%s, widths=%s, skipLines=%s],"
                        + " spelling=Spelling[nullText=%s, decimalMark=%s, dateFormats=%s, timeZone=%s, round=%s],"
                        + " columns=%s, mapping=%s, ignored=%s, computed=%s, sourceColumn=%s, versionColumn=%s]%s")
                .formatted(
                        syntax.encoding,
                        syntax.delimiter,
                        syntax.mayQuote(),
                        syntax.widths,
                        syntax.skipLines,
                        new String(valueFormat.nullMark(), UTF_8),
                        valueFormat.decimalMark,
                        valueFormat.dateFormats,
                        valueFormat.timeZone,
                        valueFormat.round,
                        columns,
                        mapping,
                        ignored,
                        computed,
                        sourceColumn,
                        versionColumn,
                        syntax.hasEscapes() ? " escapes, quotes=" + syntax.quotes : "");
    }
}

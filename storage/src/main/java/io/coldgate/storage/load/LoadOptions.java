package io.coldgate.storage.load;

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
        Spelling spelling,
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
     * @param widths in characters, for a fixed-width file
     * @param skipLines how many lines to pass over at the start
     */
    public record Syntax(
            Charset encoding, @Nullable Character delimiter, boolean quotes, List<Integer> widths, int skipLines) {}

    /**
     * How fields become values.
     *
     * @param nullText the field that stands for NULL
     * @param decimalMark if it is given, the other of point and comma may group thousands
     * @param timeZone of TIMESTAMP values; null for the server's
     * @param round whether a value may have more digits than its column
     */
    public record Spelling(
            String nullText,
            @Nullable Character decimalMark,
            List<String> dateFormats,
            @Nullable String timeZone,
            boolean round) {}
}

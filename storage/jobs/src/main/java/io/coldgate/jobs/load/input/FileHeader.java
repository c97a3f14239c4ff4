package io.coldgate.jobs.load.input;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.Predicate;

/**
 * The names of a file's fields, and where its rows begin.
 *
 * @param bytes how many come before the first row
 * @param lines how many come before the first row
 * @param titleLines how many of those were passed over unasked
 * @param opening a hash of the file's start, up to the end of its first row's line
 */
public record FileHeader(
        RecordFormat format,
        AmbiguousFields ambiguities,
        List<String> names,
        int bytes,
        int lines,
        int titleLines,
        long opening) {
    static final int SEARCH_BYTES = 256 << 10;

    /**
     * Detects a file's header and format from its first bytes.
     *
     * @param known whether a name is that of a column, or of a field that the options account for
     */
    public static FileHeader find(InputFile input, LoadOptions options, Predicate<String> known) {
        try (InputStream in = input.text(options.syntax().encoding())) {
            return new HeaderDetector(input, options, in.readNBytes(SEARCH_BYTES)).find(known);
        } catch (IOException e) {
            throw input.unreadable(e);
        }
    }
}

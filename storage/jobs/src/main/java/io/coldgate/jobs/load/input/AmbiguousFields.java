package io.coldgate.jobs.load.input;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds fields that mean one thing in files written by MySQL and another in other programs' files, such as {@code \N}.
 * The file's first records, and the field's own record, suggest which kind of file it is.
 */
public final class AmbiguousFields {
    /** Every backslash is in a sequence that SELECT ... INTO OUTFILE writes, and that a path or a pattern seldom has. */
    private static final Pattern OUTFILE_ESCAPES = Pattern.compile("(?![\\[{])(?:[^\\\\]++|\\\\[\\\\0\\n\\r])*+");

    /** The mysql client and PostgreSQL write these too. A backslash is left at the end if it escaped the delimiter. */
    private static final Pattern ANY_ESCAPES = Pattern.compile("(?:[^\\\\]++|\\\\(?:[\\\\0nrt\\n\\r]|\\z))*+");

    private final LoadOptions options;
    private final RecordFormat format;
    private final boolean marksNull;
    private final boolean quotesText;

    AmbiguousFields(LoadOptions options, RecordFormat format, List<RecordField[]> sample) {
        this.options = options;
        this.format = format;
        this.marksNull = sample.stream().anyMatch(AmbiguousFields::marksNull);
        this.quotesText = sample.stream().anyMatch(this::quotesText);
    }

    private static boolean marksNull(RecordField[] record) {
        return Stream.of(record).anyMatch(field -> Arrays.equals(field.text(), RecordField.BACKSLASH_N));
    }

    /** A spreadsheet quotes only what it must. A program that quotes all text leaves its NULL bare. */
    private boolean quotesText(RecordField[] record) {
        return Stream.of(record)
                .anyMatch(field -> field.form() == RecordField.Form.QUOTED
                        && field.string().chars().noneMatch(c -> c == format.delimiter() || "\"\r\n".indexOf(c) >= 0));
    }

    /**
     * Throws {@link BadValueException} if a field that is loaded as text or bytes could mean two things.
     *
     * @param keepsNullWord whether its column can hold both NULL and that word
     */
    public void requireNone(RecordField[] record, RecordField field, boolean keepsNullWord) {
        if (options.syntax().escapes() == null && format.widths().isEmpty() && hasEscapes(record, field)) {
            throw new BadValueException(
                    "its backslashes may be MySQL's escapes; say whether with --escapes or --no-escapes");
        }
        if (keepsNullWord
                && options.valueFormat().nullText() == null
                && field.form() == RecordField.Form.BARE
                && Arrays.equals(field.text(), RecordField.NULL_WORD)
                && (quotesText || quotesText(record))) {
            throw new BadValueException(
                    "other text has quotes, so it may be SQL's NULL; say so with --null NULL, or keep the word with --null '\\N'");
        }
    }

    private boolean hasEscapes(RecordField[] record, RecordField field) {
        if (!hasBackslash(field.text(), 0, field.text().length)) {
            return false;
        }
        boolean likeMySql = format.delimiter() == '\t' || marksNull || marksNull(record);
        return (likeMySql ? ANY_ESCAPES : OUTFILE_ESCAPES)
                .matcher(new String(field.text(), ISO_8859_1))
                .matches();
    }

    static boolean hasBackslash(byte[] text, int from, int to) {
        for (int i = from; i < to; i++) {
            if (text[i] == '\\') {
                return true;
            }
        }
        return false;
    }

    /** The end of a message about a record that cannot be split as it should, if escapes may be the cause. */
    public String hintFor(byte[] text, int from, int to) {
        return options.syntax().escapes() == null && hasBackslash(text, from, to)
                ? "; if its backslashes are MySQL's escapes, give --escapes"
                : "";
    }
}

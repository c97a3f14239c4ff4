package io.coldgate.jobs.load.input;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;

/**
 * Reads records as LOAD DATA does with {@code ESCAPED BY '\\'}, which the CSV library cannot. A carriage return is an
 * ordinary character unless it is part of the file's line ending, since MySQL does not escape it.
 */
public final class EscapedRecordReader implements Iterator<RecordField[]> {
    private static final String ESCAPES = "0bnrtZ";
    private static final String MEANINGS = "\0\b\n\r\t\032";

    private final RecordFormat format;
    private final byte[] text;
    private final int limit;
    private int at;

    public EscapedRecordReader(RecordFormat format, byte[] text, int from, int limit) {
        this.format = format;
        this.text = text;
        this.at = from;
        this.limit = limit;
    }

    /**
     * Past the line ending of the record that starts here, or -1 if the text ends first.
     *
     * @param whole whether the text's end is the file's, which ends a record too
     */
    public int endOfRecord(int from, boolean whole) {
        int end = endOfField(from);
        while (isDelimiter(end)) {
            end = endOfField(end + 1);
        }
        return end < 0 || (end == limit && !whole) ? -1 : pastLineEnding(end);
    }

    private boolean isDelimiter(int index) {
        return index >= 0 && index < limit && text[index] == format.delimiter();
    }

    private int pastLineEnding(int end) {
        return Math.min(limit, end + (format.escaping() == RecordFormat.Escaping.CRLF_LINES ? 2 : 1));
    }

    private boolean endsField(int index) {
        return text[index] == format.delimiter()
                || (format.escaping() == RecordFormat.Escaping.CRLF_LINES
                        ? text[index] == '\r' && index + 1 < limit && text[index + 1] == '\n'
                        : text[index] == '\n');
    }

    private boolean isQuoted(int field) {
        return format.quotes() && field < limit && text[field] == '"';
    }

    /** Where its delimiter or line ending is, or the limit. If its quote does not close, -1. */
    private int endOfField(int from) {
        boolean quoted = isQuoted(from);
        for (int i = quoted ? from + 1 : from; i < limit; i++) {
            if (text[i] == '\\') {
                i++;
            } else if (!quoted && endsField(i)) {
                return i;
            } else if (quoted && text[i] == '"') {
                if (i + 1 == limit || endsField(i + 1)) {
                    return i + 1;
                }
                i += text[i + 1] == '"' ? 1 : 0;
            }
        }
        return quoted ? -1 : limit;
    }

    @Override
    public boolean hasNext() {
        return at < limit;
    }

    @Override
    public RecordField[] next() {
        List<RecordField> fields = new ArrayList<>();
        int end = at - 1;
        do {
            int from = end + 1;
            end = endOfField(from);
            boolean quoted = end >= 0 && isQuoted(from);
            end = end < 0 ? limit : end;
            fields.add(quoted ? unescaped(from + 1, end - 1, true) : unescaped(from, end, false));
        } while (isDelimiter(end));
        at = pastLineEnding(end);
        return fields.toArray(new RecordField[0]);
    }

    private RecordField unescaped(int from, int to, boolean quoted) {
        byte[] bytes = Arrays.copyOfRange(text, from, to);
        if (Arrays.equals(bytes, RecordField.BACKSLASH_N)
                || (format.quotes() && !quoted && Arrays.equals(bytes, RecordField.NULL_WORD))) {
            return new RecordField(bytes, RecordField.Form.NULL);
        }
        int length = 0;
        for (int i = from; i < to; i++) {
            byte b = text[i];
            if (b == '\\' && i + 1 < to) {
                int known = ESCAPES.indexOf(text[++i]);
                b = known < 0 ? text[i] : (byte) MEANINGS.charAt(known);
            } else if (quoted && b == '"' && i + 1 < to && text[i + 1] == '"') {
                i++;
            }
            bytes[length++] = b;
        }
        return length < bytes.length
                ? new RecordField(Arrays.copyOf(bytes, length), RecordField.Form.ESCAPED)
                : new RecordField(bytes, quoted ? RecordField.Form.QUOTED : RecordField.Form.BARE);
    }
}

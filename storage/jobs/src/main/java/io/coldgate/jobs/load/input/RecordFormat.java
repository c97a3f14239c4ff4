package io.coldgate.jobs.load.input;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import de.siegmar.fastcsv.reader.CsvCallbackHandler;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.RecordType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;

/**
 * How one file's records are written.
 *
 * @param spaced whether a space follows each delimiter, and is no part of the field
 * @param widths in characters; empty unless fields have fixed widths
 */
public record RecordFormat(char delimiter, boolean quotes, boolean spaced, List<Integer> widths, Escaping escaping) {
    /** Whether the file has MySQL's backslash escapes, and if so how its lines end. */
    enum Escaping {
        NONE,
        LF_LINES,
        CRLF_LINES
    }

    public static final int MAX_RECORD_BYTES = 8 << 20;

    /** No byte is this character. */
    private static final char NO_QUOTE = '\u0100';

    public boolean escapes() {
        return escaping != Escaping.NONE;
    }

    /** Each record's fields. The library reads bytes as characters, which leaves UTF-8 whole. */
    public Iterator<RecordField[]> split(byte[] text, int from, int to) {
        if (escapes()) {
            return new EscapedRecordReader(this, text, from, to);
        }
        return CsvReader.builder()
                .fieldSeparator(delimiter)
                .quoteCharacter(quotes ? '"' : NO_QUOTE)
                .skipEmptyLines(false)
                .allowExtraFields(true)
                .allowMissingFields(true)
                .trimWhitespacesAroundQuotes(spaced)
                .maxBufferSize(2 * MAX_RECORD_BYTES)
                .build(new Fields(), new Bytes(text, from, to))
                .iterator();
    }

    /** The fields of a fixed-width line without their padding, and one more if it goes on past them. */
    public RecordField[] cut(byte[] text, int from, int to) {
        List<byte[]> fields = new ArrayList<>();
        int at = from;
        for (int width : widths) {
            int start = at;
            for (int left = width; left > 0 && at < to; left--) {
                do {
                    at++;
                } while (at < to && (text[at] & 0xC0) == 0x80);
            }
            fields.add(trimmed(text, start, at));
        }
        byte[] rest = trimmed(text, at, to);
        if (rest.length > 0) {
            fields.add(rest);
        }
        return fields.stream()
                .map(field -> new RecordField(field, RecordField.Form.BARE))
                .toArray(RecordField[]::new);
    }

    public static byte[] trimmed(byte[] text, int from, int to) {
        int start = from;
        int end = to;
        while (start < end && isBlank(text[start])) {
            start++;
        }
        while (end > start && isBlank(text[end - 1])) {
            end--;
        }
        return end - start == text.length ? text : Arrays.copyOfRange(text, start, end);
    }

    public static boolean isBlank(byte b) {
        return b == ' ' || b == '\t' || b == '\r' || b == '\n';
    }

    private final class Fields extends CsvCallbackHandler<RecordField[]> {
        private final List<RecordField> fields = new ArrayList<>();

        @Override
        protected RecordType getRecordType() {
            return RecordType.DATA;
        }

        @Override
        protected int getFieldCount() {
            return fields.size();
        }

        @Override
        protected void beginRecord(long line) {
            fields.clear();
        }

        @Override
        protected void addField(char[] buffer, int offset, int length, boolean quoted) {
            int skip = spaced && !quoted && !fields.isEmpty() && length > 0 && buffer[offset] == ' ' ? 1 : 0;
            byte[] field = new byte[length - skip];
            for (int i = 0; i < field.length; i++) {
                field[i] = (byte) buffer[offset + skip + i];
            }
            fields.add(new RecordField(field, quoted ? RecordField.Form.QUOTED : RecordField.Form.BARE));
        }

        @Override
        protected void setComment(char[] buffer, int offset, int length) {}

        @Override
        protected void setEmpty() {}

        @Override
        protected RecordField[] buildRecord() {
            return fields.toArray(new RecordField[0]);
        }
    }

    private static final class Bytes extends java.io.Reader {
        private final byte[] text;
        private final int end;
        private int at;

        Bytes(byte[] text, int from, int to) {
            this.text = text;
            this.at = from;
            this.end = to;
        }

        @Override
        public int read(char[] buffer, int offset, int length) {
            int count = Math.min(length, end - at);
            new String(text, at, count, ISO_8859_1).getChars(0, count, buffer, offset);
            at += count;
            return count == 0 && length > 0 ? -1 : count;
        }

        @Override
        public void close() {}
    }
}

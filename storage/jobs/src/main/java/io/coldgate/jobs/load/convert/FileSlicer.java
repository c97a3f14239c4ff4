package io.coldgate.jobs.load.convert;

import com.dynatrace.hash4j.hashing.HashStream64;
import com.dynatrace.hash4j.hashing.Hashing;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.jobs.load.input.EscapedRecordReader;
import io.coldgate.jobs.load.input.RecordFormat;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Cuts a file into slices between records, without splitting them into fields, so that other threads can do that. */
public final class FileSlicer implements AutoCloseable {
    private static final int SLICE_BYTES = 16 << 20;
    private static final int SLICE_CELLS = 1_000_000;

    private final FieldMapping mapping;
    private final RecordFormat format;
    private final InputStream in;
    private final int maxRecords;
    private final HashStream64 digest = Hashing.xxh3_64().hashStream();
    private byte[] buffer = new byte[1 << 16];
    private int start;
    private int limit;
    private boolean ended;
    private long offset;
    private long line;
    private byte lastTaken;

    /** Line breaks inside the quotes of the record that was measured last. */
    private int innerLines;

    public FileSlicer(FieldMapping mapping, int maxRecords) {
        this.mapping = mapping;
        this.format = mapping.header().format();
        this.maxRecords = Math.min(maxRecords, SLICE_CELLS / Math.max(5, mapping.width()));
        try {
            this.in = mapping.input().text(mapping.encoding());
        } catch (IOException e) {
            throw mapping.input().unreadable(e);
        }
    }

    /** Goes to the first row. */
    public void skipHeader() {
        skip(mapping.header().bytes());
        line = mapping.header().lines();
    }

    /** Goes to where an earlier load stopped. False, and of no further use, if the file has changed before that. */
    public boolean skipTo(FilePosition mark) {
        skip(mark.bytes());
        line = mark.lines();
        if (!isBreak(lastTaken) && !atEnd()) {
            // The file ended without a line break. Anything else after that changes its last row.
            if (!isBreak(buffer[start]) || format.escapes()) {
                return false;
            }
            line--;
        }
        return offset == mark.bytes() && digest.getAsLong() == mark.digest();
    }

    private static boolean isBreak(byte b) {
        return b == '\n' || b == '\r';
    }

    private void skip(long bytes) {
        while (offset < bytes && !atEnd()) {
            take((int) Math.min(bytes - offset, limit - start));
        }
    }

    private void take(int bytes) {
        digest.putBytes(buffer, start, bytes);
        start += bytes;
        lastTaken = buffer[start - 1];
        offset += bytes;
    }

    public boolean atEnd() {
        if (start == limit && !ended) {
            fill();
        }
        return start == limit;
    }

    private void fill() {
        byte[] target = limit == buffer.length && buffer.length < SLICE_BYTES ? new byte[buffer.length * 16] : buffer;
        System.arraycopy(buffer, start, target, 0, limit - start);
        buffer = target;
        limit -= start;
        start = 0;
        try {
            limit += in.readNBytes(buffer, limit, buffer.length - limit);
        } catch (IOException e) {
            throw mapping.input().unreadable(e);
        }
        ended = limit < buffer.length;
    }

    /** Must not be {@linkplain #atEnd at the end}. */
    public FileSlice next() {
        while (!ended && (buffer.length < SLICE_BYTES || start > 0)) {
            fill();
        }
        IntStream.Builder starts = IntStream.builder().add(0);
        LongStream.Builder lines = LongStream.builder();
        int at = start;
        for (int records = 0; records < maxRecords && at < limit; records++) {
            int end = format.escapes() ? endOfEscapedRecord(at) : endOfRecord(at);
            if (end < 0 || end - at > RecordFormat.MAX_RECORD_BYTES) {
                if (records > 0) {
                    break;
                }
                throw new ColdgateException(mapping.input().label() + " line " + (line + 1) + ": "
                        + (end < 0 && ended && limit - at <= RecordFormat.MAX_RECORD_BYTES
                                ? "a quote opens and never closes; close it, or give --no-quotes"
                                : "the record is longer than the limit of " + (RecordFormat.MAX_RECORD_BYTES >> 20)
                                        + " MB; look for a quote that does not close")
                        + mapping.header().ambiguities().hintFor(buffer, at, limit));
            }
            lines.add(line + 1);
            line += 1L + innerLines;
            at = end;
            starts.add(at - start);
        }
        byte[] text = Arrays.copyOfRange(buffer, start, at);
        take(text.length);
        return new FileSlice(
                mapping,
                text,
                starts.build().toArray(),
                lines.build().toArray(),
                new FilePosition(offset, line, digest.getAsLong(), atEnd()));
    }

    /** Past the record's line break, or -1 if the buffer ends first. A quote counts only at the start of a field. */
    private int endOfRecord(int from) {
        byte[] text = buffer;
        innerLines = 0;
        for (int at = from; at < limit; at++) {
            byte b = text[at];
            if (b > '"' || b < 0) {
                continue;
            }
            if (b == '\n') {
                return at + 1;
            }
            if (b == '\r') {
                return at + 1 < limit ? at + (text[at + 1] == '\n' ? 2 : 1) : ended ? limit : -1;
            }
            if (b == '"' && format.quotes() && startsField(from, at)) {
                at = closingQuote(at);
                if (at < 0) {
                    return -1;
                }
            }
        }
        return ended ? limit : -1;
    }

    private int endOfEscapedRecord(int from) {
        int end = new EscapedRecordReader(format, buffer, from, limit).endOfRecord(from, ended);
        innerLines = 0;
        for (int at = from; at < end - 1; at++) {
            innerLines += buffer[at] == '\n' ? 1 : 0;
        }
        return end;
    }

    private boolean startsField(int record, int quote) {
        int before = quote - 1;
        while (format.spaced() && before >= record && RecordFormat.isBlank(buffer[before])) {
            before--;
        }
        return before < record || buffer[before] == format.delimiter();
    }

    private int closingQuote(int opening) {
        byte[] text = buffer;
        for (int at = opening + 1; at < limit; at++) {
            byte b = text[at];
            if (b == '"') {
                if (at + 1 == limit || text[at + 1] != '"') {
                    return at;
                }
                at++;
            } else if (b == '\r' || (b == '\n' && text[at - 1] != '\r')) {
                innerLines++;
            }
        }
        return -1;
    }

    @Override
    public void close() {
        try {
            in.close();
        } catch (IOException e) {
            throw mapping.input().unreadable(e);
        }
    }
}

package io.coldgate.jobs.shuffle;

import io.coldgate.archive.store.ScratchFile;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Consumer;

/** Sorted records on disk, in parts. Only this user can open the file, and it does not outlive the process. */
final class SortedRun implements AutoCloseable {
    private static final int BUFFER_BYTES = 64 << 10;
    private static final int HEADER_BYTES = 2 * Integer.BYTES;

    private final FileChannel channel;
    private final List<byte[]> boundaries;

    /** Where each part starts, and where the last ends. */
    private final long[] cuts;

    private ByteBuffer out = ByteBuffer.allocate(4 * BUFFER_BYTES);
    private long size;
    private int part;

    SortedRun(List<byte[]> boundaries) {
        this.boundaries = boundaries;
        this.cuts = new long[boundaries.size() + 2];
        this.channel = ScratchFile.open();
    }

    void add(byte[] bytes, int start, int keyLength, int length) {
        while (part < boundaries.size()
                && Arrays.compareUnsigned(
                                bytes, start, start + keyLength, boundaries.get(part), 0, boundaries.get(part).length)
                        >= 0) {
            cuts[++part] = size;
        }
        if (out.remaining() < HEADER_BYTES + length) {
            flush();
            out = out.capacity() < HEADER_BYTES + length ? ByteBuffer.allocate(HEADER_BYTES + length) : out;
        }
        out.putInt(keyLength).putInt(length).put(bytes, start, length);
        size += HEADER_BYTES + length;
    }

    /** Ends the writing. */
    void finish() {
        flush();
        out = ByteBuffer.allocate(0);
        Arrays.fill(cuts, part + 1, cuts.length, size);
    }

    private void flush() {
        try {
            for (out.flip(); out.hasRemaining(); ) {
                channel.write(out);
            }
            out.clear();
        } catch (IOException e) {
            throw ScratchFile.failure(e);
        }
    }

    /** Hands over the records of one part of several runs, in order. */
    static void merge(List<SortedRun> runs, int part, Consumer<SortRecord> sink) {
        PriorityQueue<Cursor> heads = new PriorityQueue<>(Cursor::compareKeys);
        runs.stream().map(run -> run.new Cursor(part)).filter(Cursor::next).forEach(heads::add);
        SortRecord record = new SortRecord();
        for (Cursor head = heads.poll(); head != null; head = heads.poll()) {
            Cursor rival = heads.peek();
            boolean more;
            do {
                head.copyTo(record);
                sink.accept(record);
                more = head.next();
            } while (more && (rival == null || head.compareKeys(rival) <= 0));
            if (more) {
                heads.add(head);
            }
        }
    }

    /** Only its next key is certainly in memory, so that many runs of wide records fit. */
    private final class Cursor {
        private ByteBuffer in = ByteBuffer.allocate(BUFFER_BYTES).flip();
        private final long end;
        private long position;
        private int keyLength;
        private int length;
        private long prefix;

        Cursor(int part) {
            position = cuts[part];
            end = cuts[part + 1];
        }

        boolean next() {
            if (!in.hasRemaining() && position == end) {
                return false;
            }
            need(HEADER_BYTES);
            keyLength = in.getInt();
            length = in.getInt();
            need(keyLength);
            prefix = 0;
            for (int i = 0; i < Long.BYTES; i++) {
                prefix = (prefix << Byte.SIZE) | (i < keyLength ? in.array()[in.position() + i] & 0xFF : 0);
            }
            return true;
        }

        int compareKeys(Cursor other) {
            return prefix != other.prefix
                    ? Long.compareUnsigned(prefix, other.prefix)
                    : Arrays.compareUnsigned(
                            in.array(),
                            in.position(),
                            in.position() + keyLength,
                            other.in.array(),
                            other.in.position(),
                            other.in.position() + other.keyLength);
        }

        void copyTo(SortRecord record) {
            take(record.clear(), keyLength);
            record.endKey();
            while (record.length() < length) {
                need(1);
                take(record, Math.min(in.remaining(), length - record.length()));
            }
        }

        private void take(SortRecord record, int bytes) {
            record.put(in.array(), in.position(), bytes);
            in.position(in.position() + bytes);
        }

        private void need(int bytes) {
            if (in.remaining() >= bytes) {
                return;
            }
            in = bytes > in.capacity() ? ByteBuffer.allocate(bytes).put(in) : in.compact();
            in.limit((int) Math.min(in.capacity(), in.position() + end - position));
            try {
                while (in.hasRemaining()) {
                    int read = channel.read(in, position);
                    if (read < 0) {
                        throw new EOFException();
                    }
                    position += read;
                }
            } catch (IOException e) {
                throw ScratchFile.failure(e);
            }
            in.flip();
        }
    }

    @Override
    public void close() {
        ScratchFile.close(channel);
    }
}

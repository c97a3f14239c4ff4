package io.coldgate.archive.cache;

import io.coldgate.archive.parquet.Extent;
import io.coldgate.archive.store.DamagedFileException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Caches parts of remote files in a scratch file of fixed size, which is used as a ring buffer. Every part is checked
 * as it is read back, so a full or damaged disk only causes another request to the store.
 */
final class DiskCache {
    /** The least space that a part takes. This bounds the number of parts, and so the heap that lists them. */
    private static final int MIN_BYTES = 4 << 10;

    private record Part(String file, Extent extent) {}

    private final long capacity;
    /** Each part's offset, oldest first. Offsets only grow, and wrap around the end of the file. */
    private final Map<Part, Long> starts = new LinkedHashMap<>();

    private final FileChannel channel;
    private final LongAdder hits = new LongAdder();
    private final LongAdder misses = new LongAdder();
    private long head;

    DiskCache(FileChannel channel, long capacity) {
        this.channel = channel;
        this.capacity = capacity;
    }

    /** Wraps a reader, so that it is asked only for parts that are not cached. Its answers are then cached. */
    ExtentReader inFrontOf(String file, ExtentReader source) {
        return extents -> {
            Map<Extent, byte[]> found = new HashMap<>();
            List<Extent> missing = new ArrayList<>();
            for (Extent extent : new HashSet<>(extents)) {
                byte[] bytes = get(new Part(file, extent));
                if (bytes == null) {
                    missing.add(extent);
                } else {
                    found.put(extent, bytes);
                }
            }
            hits.add(found.size());
            misses.add(missing.size());
            source.read(missing).forEach((extent, bytes) -> {
                put(new Part(file, extent), bytes);
                found.put(extent, bytes);
            });
            return found;
        };
    }

    synchronized ArchiveCache.Usage usage() {
        return new ArchiveCache.Usage(Math.min(head, capacity), capacity, hits.sum(), misses.sum());
    }

    private synchronized @Nullable Long startOf(Part part) {
        return starts.get(part);
    }

    private byte @Nullable [] get(Part part) {
        Long start = startOf(part);
        if (start == null) {
            return null;
        }
        ByteBuffer bytes = ByteBuffer.allocate(part.extent().length());
        try {
            channel.read(bytes, start % capacity);
            return part.extent().cut(bytes.array(), part.extent().offset(), part.file());
        } catch (IOException | DamagedFileException e) {
            return null;
        }
    }

    private synchronized void put(Part part, byte[] bytes) {
        int room = Math.max(MIN_BYTES, bytes.length);
        if (room > capacity / 8) {
            return;
        }
        wipe(part, starts.remove(part));
        long start = head % capacity + room > capacity ? head - head % capacity + capacity : head;
        head = start + room;
        for (Iterator<Map.Entry<Part, Long>> oldest = starts.entrySet().iterator(); oldest.hasNext(); ) {
            Map.Entry<Part, Long> entry = oldest.next();
            if (entry.getValue() + capacity >= head) {
                break;
            }
            wipe(entry.getKey(), entry.getValue());
            oldest.remove();
        }
        starts.put(part, start);
        write(bytes, start);
    }

    /** Overwrites the parts of the objects whose keys start with this prefix, since their rows may have been erased. */
    synchronized void forget(String prefix) {
        starts.entrySet().removeIf(entry -> {
            boolean gone = entry.getKey().file().startsWith(prefix);
            wipe(entry.getKey(), gone ? entry.getValue() : null);
            return gone;
        });
    }

    private void wipe(Part part, @Nullable Long start) {
        if (start != null) {
            write(new byte[part.extent().length()], start);
        }
    }

    private void write(byte[] bytes, long start) {
        try {
            channel.write(ByteBuffer.wrap(bytes), start % capacity);
        } catch (IOException e) {
            LoggerFactory.getLogger(DiskCache.class).debug("cannot write to the disk cache: {}", e.getMessage());
        }
    }
}

package io.coldgate.archive.cache;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.parquet.Extent;
import io.coldgate.archive.store.ScratchFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DiskCacheTest {
    private static final int CAPACITY = 1 << 20;

    private final Random random = new Random(3);
    private final byte[] object = new byte[4 << 20];
    private final List<Extent> extents = new ArrayList<>();
    private final FileChannel channel = ScratchFile.open();
    private final DiskCache cache = new DiskCache(channel, CAPACITY);
    private int fetched;

    @BeforeEach
    void cutIntoParts() {
        random.nextBytes(object);
        for (int at = 0, length; at < object.length - 30_000; at += length) {
            length = 1 + random.nextInt(30_000);
            CRC32C checksum = new CRC32C();
            checksum.update(object, at, length);
            extents.add(new Extent(at, length, (int) checksum.getValue()));
        }
    }

    @AfterEach
    void close() throws IOException {
        channel.close();
    }

    /** Returns how many came from the store. */
    private int read(List<Extent> wanted) {
        fetched = 0;
        Map<Extent, byte[]> parts = cache.inFrontOf("t/file", missing -> {
                    fetched += missing.size();
                    return ExtentReader.fromBytes(object, "").read(missing);
                })
                .read(wanted);
        wanted.forEach(extent -> assertThat(Arrays.equals(parts.get(extent), extent.cut(object, 0, "")))
                .isTrue());
        return fetched;
    }

    @Test
    void theNewestPartsAreKeptWithinTheSize() throws IOException {
        for (int round = 0; round < 400; round++) {
            int first = random.nextInt(extents.size() - 3);
            read(extents.subList(first, first + 3));
            assertThat(read(extents.subList(first, first + 3)))
                    .as("but for one that the others pushed out")
                    .isLessThan(3);
        }
        assertThat(channel.size()).isBetween(CAPACITY / 2L, (long) CAPACITY);
    }

    @Test
    void aDamagedOrUnwritableFileOnlyCostsRequests() throws IOException {
        List<Extent> some = extents.subList(0, 10);
        assertThat(List.of(read(some), read(some))).containsExactly(10, 0);
        channel.write(ByteBuffer.allocate(4), 0);
        assertThat(List.of(read(some), read(some))).containsExactly(1, 0);
        channel.truncate(0);
        assertThat(read(some)).isEqualTo(10);
        channel.close();
        assertThat(List.of(read(some), read(some))).containsExactly(10, 10);
    }

    @Test
    void nothingOfAForgottenFileStaysOnDisk() throws IOException {
        extents.forEach(extent -> read(List.of(extent)));
        cache.forget("t/");
        ByteBuffer content = ByteBuffer.allocate(CAPACITY);
        assertThat(channel.read(content, 0)).isGreaterThan(CAPACITY / 2);
        assertThat(Arrays.mismatch(content.array(), new byte[CAPACITY])).isEqualTo(-1);
    }
}

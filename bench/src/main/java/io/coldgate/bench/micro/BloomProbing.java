package io.coldgate.bench.micro;

import io.coldgate.archive.parquet.ArchiveFileWriter;
import io.coldgate.archive.parquet.BloomFilters;
import io.coldgate.archive.parquet.FileIndex;
import io.coldgate.core.table.Column;
import java.util.List;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;

/** Hashing a unique key, and asking one row group's filter for it. */
public class BloomProbing extends Micro {
    private static final List<Column> COLUMNS = List.of(SampleHistory.REQUEST);
    private static final int KEYS = 4096;

    private final byte[] bits;

    /** Absent from the file, as a key is from nearly every row group. */
    private final List<List<Object>> keys = IntStream.range(0, KEYS)
            .mapToObj(i -> List.of(SampleHistory.row(1_000_000L + i)[SampleHistory.REQUEST.position()]))
            .toList();

    private final List<long[]> hashes = keys.stream()
            .map(key -> new long[] {BloomFilters.hash(COLUMNS, key)})
            .toList();
    private int next;

    public BloomProbing() {
        ArchiveFileWriter.Written file = SampleHistory.file();
        FileIndex index = FileIndex.decode(SampleHistory.part(file, file.index()));
        bits = SampleHistory.part(file, index.blooms().get(0).groups().get(0));
    }

    @Benchmark
    public long hash() {
        return BloomFilters.hash(COLUMNS, keys.get(next++ & (KEYS - 1)));
    }

    @Benchmark
    public boolean probe() {
        return BloomFilters.mayHoldAny(bits, 0, bits.length, hashes.get(next++ & (KEYS - 1)));
    }
}

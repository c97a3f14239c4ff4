package io.coldgate.bench.micro;

import io.coldgate.core.value.RowHasher;
import org.openjdk.jmh.annotations.Benchmark;

/** What the copy, validation and the purge each pay for a row. */
public class RowHashing extends Micro {
    private final RowHasher hasher = SampleHistory.LAYOUT.hasher();
    private final Object[] row = SampleHistory.row(77);

    @Benchmark
    public long hash() {
        return hasher.hash(row);
    }
}

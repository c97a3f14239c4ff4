package io.coldgate.bench.rig;

import java.util.List;

/**
 * Which variants to run, of the benchmarks that have them.
 *
 * @param delaysMillis added to each round trip to the server
 * @param sizes of the table of list pages, as multiples of {@code --rows}
 */
public record Variants(List<Integer> delaysMillis, List<Integer> sizes, List<Protocol> protocols) {
    public static final int LARGEST_SIZE = 10;

    /** How sysbench sends its statements. */
    public enum Protocol {
        PREPARED,
        TEXT
    }
}

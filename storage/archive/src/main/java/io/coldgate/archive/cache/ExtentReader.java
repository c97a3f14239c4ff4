package io.coldgate.archive.cache;

import io.coldgate.archive.parquet.Extent;
import java.util.Collection;
import java.util.Map;
import java.util.stream.Collectors;

/** Fetches parts of one file, and verifies their checksums. */
public interface ExtentReader {
    Map<Extent, byte[]> read(Collection<Extent> extents);

    static ExtentReader fromBytes(byte[] file, String location) {
        return extents -> extents.stream()
                .distinct()
                .collect(Collectors.toMap(extent -> extent, extent -> extent.cut(file, 0, location)));
    }
}

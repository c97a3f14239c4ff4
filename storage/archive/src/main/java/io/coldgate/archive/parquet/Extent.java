package io.coldgate.archive.parquet;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import io.coldgate.archive.store.DamagedFileException;
import java.util.Arrays;
import java.util.Collection;
import java.util.zip.CRC32C;

/** A part of a file and its CRC-32C. Parquet's own checksums leave out page headers, indexes and bloom filters. */
@JsonFormat(shape = JsonFormat.Shape.ARRAY)
@JsonPropertyOrder({"offset", "length", "checksum"})
public record Extent(
        @JsonProperty("offset") long offset,
        @JsonProperty("length") int length,
        @JsonProperty("checksum") int checksum) {
    static Extent of(byte[] file, long offset, int length) {
        return new Extent(offset, length, checksum(file, Math.toIntExact(offset), length));
    }

    public static long bytesOf(Collection<Extent> extents) {
        long bytes = 0;
        for (Extent extent : extents) {
            bytes += extent.length;
        }
        return bytes;
    }

    public long end() {
        return offset + length;
    }

    /** Cuts this part out of bytes that were read from {@code readOffset}, and checks it. */
    public byte[] cut(byte[] read, long readOffset, String location) {
        int start = Math.toIntExact(offset - readOffset);
        if (start + length > read.length || checksum(read, start, length) != checksum) {
            throw new DamagedFileException(location, "is damaged at byte " + offset);
        }
        return Arrays.copyOfRange(read, start, start + length);
    }

    private static int checksum(byte[] bytes, int offset, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, offset, length);
        return (int) crc.getValue();
    }
}

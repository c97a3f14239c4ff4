package io.coldgate.archive.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.type.TypeReference;
import io.coldgate.archive.store.DamagedFileException;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.json.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.KeyValue;
import org.apache.parquet.format.Util;

/**
 * What Parquet's footer says of a file, for one that no catalog describes.
 *
 * @param sort the names of the columns that it is sorted by
 */
public record ParquetFooter(int rows, Extent index, List<String> sort) {
    static final String INDEX_KEY = "coldgate.index";
    static final String SORT_KEY = "coldgate.sort";
    static final int TRAILER_BYTES = 8;

    public static ParquetFooter read(ObjectStore store, String key, long size) {
        String location = store.locate(key);
        int length = size <= TRAILER_BYTES
                ? 0
                : ByteBuffer.wrap(store.read(key, size - TRAILER_BYTES, TRAILER_BYTES))
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .getInt();
        if (length <= 0 || length > size - TRAILER_BYTES) {
            throw new DamagedFileException(location, "has no Parquet footer");
        }
        try {
            FileMetaData footer = Util.readFileMetaData(
                    new ByteArrayInputStream(store.read(key, size - TRAILER_BYTES - length, length)));
            Function<String, byte[]> value = name -> Stream.ofNullable(footer.getKey_value_metadata())
                    .flatMap(List::stream)
                    .filter(entry -> entry.getKey().equals(name))
                    .map(KeyValue::getValue)
                    .findFirst()
                    .orElseThrow(() -> new DamagedFileException(location, "was not written by Coldgate"))
                    .getBytes(UTF_8);
            return new ParquetFooter(
                    Math.toIntExact(footer.getNum_rows()),
                    Json.read(value.apply(INDEX_KEY), new TypeReference<Extent>() {}, location),
                    Json.read(value.apply(SORT_KEY), new TypeReference<List<String>>() {}, location));
        } catch (IOException e) {
            throw new DamagedFileException(location, "has a damaged footer");
        }
    }
}

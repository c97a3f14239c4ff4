package io.coldgate.bench.micro;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.parquet.ArchiveFileWriter;
import io.coldgate.archive.parquet.Extent;
import io.coldgate.archive.parquet.FileIndex;
import io.coldgate.archive.parquet.PageDecoder;
import io.coldgate.archive.parquet.PageSearch;
import io.coldgate.archive.parquet.StoredPage;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.ColumnVector;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** One stored page of a column to its values. */
public class PageDecoding extends Micro {
    @Param({"id", "base_id", "request_id", "cost", "created_at", "payload"})
    public String column = "id";

    private PageDecoder decoder = new PageDecoder(SampleHistory.ID.type());
    private ColumnType type = SampleHistory.ID.type();
    private StoredPage page = StoredPage.of(new byte[0]);
    private @Nullable ColumnVector dictionary;

    @Setup
    public void write() {
        Column chosen = requireNonNull(SampleHistory.LAYOUT.column(column));
        ArchiveFileWriter.Written file = SampleHistory.file();
        FileIndex.Chunks chunks = requireNonNull(
                        FileIndex.decode(SampleHistory.part(file, file.index())).entry(chosen))
                .values();
        Extent entries = chunks.dictionaries().get(0);
        type = chosen.type();
        decoder = new PageDecoder(type);
        page = StoredPage.of(SampleHistory.part(file, chunks.pages().get(0)));
        dictionary = entries == null ? null : decoder.all(StoredPage.of(SampleHistory.part(file, entries)), null);
    }

    @Benchmark
    public ColumnVector decode() {
        return decoder.all(page, dictionary);
    }

    @Benchmark
    public ColumnVector pickOneRow() {
        return new PageSearch(type, page, dictionary).pick(new int[] {1000});
    }
}

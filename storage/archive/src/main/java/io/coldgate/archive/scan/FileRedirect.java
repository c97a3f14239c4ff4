package io.coldgate.archive.scan;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.core.type.TypeReference;
import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.parquet.Extent;
import io.coldgate.archive.rowid.Bitmaps;
import io.coldgate.archive.store.DamagedFileException;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.json.Json;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A pointer that an erasure leaves in place of a file, so that a reader who still has the old name finds the remaining
 * rows. Those keep their order. The pointer holds no value of any row.
 *
 * @param target null if no row was left
 * @param removed a Roaring bitmap of the erased rows' positions in the old file
 */
public record FileRedirect(
        @JsonProperty("target") @Nullable Target target,
        @JsonProperty("removed") byte[] removed) {
    public static final String SUFFIX = ".moved";

    /** The file that has the other rows. */
    public record Target(
            @JsonProperty("name") String name,
            @JsonProperty("rows") int rows,
            @JsonProperty("bytes") long bytes,
            @JsonProperty("hashSum") long hashSum,
            @JsonProperty("contentHash") long contentHash,
            @JsonProperty("index") Extent index) {
        public static Target of(ArchiveFile file) {
            return new Target(file.name(), file.rows(), file.bytes(), file.hashSum(), file.contentHash(), file.index());
        }
    }

    public static Optional<FileRedirect> read(ObjectStore store, ArchivedTable table, String name) {
        String key = table.key(name + SUFFIX);
        return Optional.ofNullable(store.get(key))
                .map(json -> Json.read(json, new TypeReference<FileRedirect>() {}, store.locate(key)));
    }

    public void write(ObjectStore store, ArchivedTable table, String name) {
        store.put(table.key(name + SUFFIX), Json.bytes(this));
    }

    /** The old file's entry, pointing at the new object. Empty if no row was left. */
    public Optional<ArchiveFile> follow(ArchiveFile old) {
        if (target != null && target.rows() >= old.rows()) {
            throw new DamagedFileException(old.name() + SUFFIX, "does not lead to a smaller file");
        }
        return Optional.ofNullable(target)
                .map(to -> old.storedAs(
                        to.name(), to.rows(), to.bytes(), to.hashSum(), to.contentHash(), to.index(), old.ranges()));
    }

    /** How many of the old file's first rows are in the new one. */
    int keptOf(int firstRows) {
        return firstRows - (int) Bitmaps.decode(removed).rangeCardinality(0, firstRows);
    }
}

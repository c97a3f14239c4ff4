package io.coldgate.jobs.stats;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.core.type.TypeReference;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.json.Json;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.RowHasher;
import java.time.Instant;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Notes about a table that are kept in the store for the status page. No job or read depends on them. A clone that
 * shares the store has notes of its own.
 */
public final class TableStatsStore {
    static final int VERSION = 1;

    /**
     * How the last run of {@code validate} ended.
     *
     * @param tableId the archive that it read, since a table that is truncated gets another
     * @param at in seconds since 1970
     */
    public record Validation(
            @JsonProperty("version") int version,
            @JsonProperty("tableId") long tableId,
            @JsonProperty("at") long at,
            @JsonProperty("rows") long rows,
            @JsonProperty("differences") long differences,
            @JsonProperty("againstExport") boolean againstExport) {}

    /** @param purgedRows how many had been purged when {@code reclaim} last began */
    record Reclaim(
            @JsonProperty("version") int version,
            @JsonProperty("tableId") long tableId,
            @JsonProperty("purgedRows") long purgedRows) {}

    /** A note cannot be understood or written. The store may be read all the same. */
    public static final class Unusable extends ColdgateException {
        private static final long serialVersionUID = 1L;

        private Unusable(ColdgateException cause) {
            super(String.valueOf(cause.getMessage()), cause);
        }

        private Unusable(String message) {
            super(message);
        }
    }

    private final Shard shard;
    private final TableName table;
    private final String suffix;

    public TableStatsStore(Shard shard, TableName table) {
        this(shard, shard.owner(), table);
    }

    /** For many tables, as finding a shard's owner may take a query. */
    public static Function<TableName, TableStatsStore> of(Shard shard) {
        String owner = shard.owner();
        return table -> new TableStatsStore(shard, owner, table);
    }

    private TableStatsStore(Shard shard, String owner, TableName table) {
        this.shard = shard;
        this.table = table;
        this.suffix =
                "-" + Long.toHexString(RowHasher.hashBytes((owner + " " + table.sql()).getBytes(UTF_8))) + ".json";
    }

    public SizeHistory sizes() {
        SizeHistory stored = read("sizes", new TypeReference<SizeHistory>() {}, SizeHistory::version);
        return stored == null ? SizeHistory.EMPTY : stored;
    }

    /** Two writers at once may lose a point, which the next one makes up for. */
    public void save(SizeHistory history) {
        write("sizes", history);
    }

    public @Nullable Validation validation(ArchivedTable archive) {
        Validation stored = read("validation", new TypeReference<Validation>() {}, Validation::version);
        return stored != null && stored.tableId() == archive.id() ? stored : null;
    }

    public void saveValidation(ArchivedTable archive, long rows, long differences, boolean againstExport) {
        write(
                "validation",
                new Validation(
                        VERSION, archive.id(), Instant.now().getEpochSecond(), rows, differences, againstExport));
    }

    /** How many purged rows have had their space given back by {@code reclaim}. */
    public long reclaimedRows(ArchivedTable archive) {
        Reclaim stored = read("reclaim", new TypeReference<Reclaim>() {}, Reclaim::version);
        return stored != null && stored.tableId() == archive.id() ? stored.purgedRows() : 0;
    }

    public void saveReclaim(ArchivedTable archive, long purgedRows) {
        write("reclaim", new Reclaim(VERSION, archive.id(), purgedRows));
    }

    private void write(String kind, Object note) {
        try {
            shard.store().put(key(kind), Json.bytes(note));
        } catch (ColdgateException e) {
            throw new Unusable(e);
        }
    }

    private <T> @Nullable T read(String kind, TypeReference<T> type, ToIntFunction<T> version) {
        byte[] stored = shard.store().get(key(kind));
        if (stored == null) {
            return null;
        }
        String location = shard.store().locate(key(kind));
        T note;
        try {
            note = Json.read(stored, type, location);
        } catch (Json.Unreadable e) {
            throw new Unusable(e);
        }
        if (version.applyAsInt(note) != VERSION) {
            throw new Unusable(location + " was written by another version of Coldgate; upgrade, or delete it");
        }
        return note;
    }

    private String key(String kind) {
        return shard.folder(table.schema()) + kind + suffix;
    }
}

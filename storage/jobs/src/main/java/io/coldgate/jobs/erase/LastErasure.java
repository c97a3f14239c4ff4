package io.coldgate.jobs.erase;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.type.TypeReference;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.json.Json;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.RowHasher;
import java.time.Instant;
import java.util.Optional;

/** When rows of a table were last erased. The time is in the store, since a table that has no archive has no catalog. */
public final class LastErasure {
    private LastErasure() {}

    public static Optional<Instant> time(Shard shard, TableName table) {
        String key = key(shard, table);
        return Optional.ofNullable(shard.store().get(key))
                .map(json -> Instant.ofEpochSecond(Json.read(
                        json, new TypeReference<Long>() {}, shard.store().locate(key))));
    }

    static void record(Shard shard, DbConnection db, TableName table) {
        shard.store().put(key(shard, table), Json.bytes(db.number("SELECT UNIX_TIMESTAMP()")));
    }

    static void deleteOldVersions(Shard shard, TableName table) {
        shard.store().deleteOldVersions(key(shard, table));
    }

    private static String key(Shard shard, TableName table) {
        return shard.folder(table.schema()) + "erased-"
                + Long.toHexString(RowHasher.hashBytes(table.name().getBytes(UTF_8))) + ".json";
    }
}

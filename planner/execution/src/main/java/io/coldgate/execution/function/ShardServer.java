package io.coldgate.execution.function;

import io.coldgate.archive.shard.TableSettings;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogCache;
import io.coldgate.execution.read.ReadContext;
import java.util.Map;

/** One server of a shard, as the SQL functions and status tables see it. */
public interface ShardServer {
    ReadContext readContext();

    CatalogCache catalogCache();

    /** The tables of the configuration, by their names as this server spells them. */
    Map<TableName, TableSettings> configured();
}

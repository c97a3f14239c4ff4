package io.coldgate.archive.shard;

import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * How a server spells the names of tables. The catalog, the job locks and the notes in the store go by that spelling, so
 * a name that was typed or configured is resolved before anything is looked up by it.
 */
public final class TableNameResolver {
    /** Values of {@code lower_case_table_names}. With the third, names keep their case and are compared without it. */
    private static final int AS_TYPED = 0;

    private static final int LOWER_CASE = 1;

    private final Server server;
    private final long setting;

    private TableNameResolver(Server server) {
        this.server = server;
        this.setting = server.call(db -> db.number("SELECT @@lower_case_table_names"));
    }

    public static TableNameResolver of(Server server) {
        return new TableNameResolver(server);
    }

    public boolean same(TableName a, TableName b) {
        return setting == AS_TYPED ? a.equals(b) : a.lowerCase().equals(b.lowerCase());
    }

    public TableName resolve(TableName name) {
        if (setting == AS_TYPED) {
            return name;
        }
        return setting == LOWER_CASE
                ? name.lowerCase()
                : server.call(db -> LiveTable.read(db, name))
                        .map(LiveTable::name)
                        .orElse(name);
    }

    /** Throws if two of them are one table. */
    public List<TableSettings> resolve(Collection<TableSettings> tables) {
        Map<TableName, TableName> typed = new HashMap<>();
        List<TableSettings> resolved = new ArrayList<>();
        for (TableSettings table : tables) {
            TableName name = resolve(table.name());
            TableName earlier = typed.put(name, table.name());
            if (earlier != null) {
                throw new ConfigurationException(earlier + " and " + table.name() + " are one table on "
                        + server.settings().address() + ", which ignores the case of names; keep one under `tables`");
            }
            resolved.add(table.named(name));
        }
        return resolved;
    }
}

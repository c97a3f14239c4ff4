package io.coldgate.storage.catalog;

import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.store.ObjectKeys;
import io.coldgate.storage.table.TableLayout;
import io.coldgate.storage.table.TableName;
import java.util.regex.Pattern;

/**
 * A table that the catalog knows.
 *
 * @param folder its own folder in the store, below the shard and the schema
 * @param announced whether rows may have left MySQL, so that gateways must answer for the table
 * @param layoutVersion the guard row's, when the layout was read
 */
public record ArchivedTable(
        String shard, long id, String folder, TableLayout layout, boolean announced, long layoutVersion) {
    private static final Pattern SEGMENT = Pattern.compile("[\\w!-][\\w!.-]*");

    public TableName name() {
        return layout.name();
    }

    /** A catalog table of this table's schema, quoted. */
    public String catalog(String table) {
        return CatalogTables.sql(name().schema(), table);
    }

    /** An object's key. Whatever the catalog says, it stays below this schema's prefix. */
    public String key(String objectName) {
        if (!SEGMENT.matcher(folder).matches() || !SEGMENT.matcher(objectName).matches()) {
            throw new ColdgateException("the catalog of " + name()
                    + " names a file outside the table's folder; restore the catalog from a backup");
        }
        return prefix() + objectName;
    }

    /** The start of every key of this table. */
    public String prefix() {
        return ObjectKeys.segment(shard) + "/" + ObjectKeys.segment(name().schema()) + "/" + folder + "/";
    }

    public ArchivedTable withLayout(TableLayout changed) {
        return new ArchivedTable(shard, id, folder, changed, announced, layoutVersion);
    }
}

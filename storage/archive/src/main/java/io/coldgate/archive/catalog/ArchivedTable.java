package io.coldgate.archive.catalog;

import io.coldgate.archive.rowid.RowIds;
import io.coldgate.archive.store.ObjectKeys;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A table that the catalog knows.
 *
 * @param folder its own folder in the store, below the shard and the schema
 * @param announced whether rows may have left MySQL, so that gateways must answer for the table
 * @param layoutVersion the guard row's layout version when the layout was read
 * @param lastColumnId the highest column id that the table has ever had, since files keep the ids of dropped columns
 * @param intent a change that has begun and is not in the layout yet
 */
public record ArchivedTable(
        String shard,
        long id,
        String folder,
        TableLayout layout,
        boolean announced,
        long layoutVersion,
        int lastColumnId,
        @Nullable DdlIntent intent) {
    private static final Pattern SEGMENT = Pattern.compile("[\\w!-][\\w!.-]*");

    public ArchivedTable {
        lastColumnId = layout.columns().stream()
                .mapToInt(Column::id)
                .filter(column -> column != RowIds.COLUMN.id())
                .reduce(lastColumnId, Math::max);
    }

    /** A table whose columns have never changed. */
    public ArchivedTable(
            String shard, long id, String folder, TableLayout layout, boolean announced, long layoutVersion) {
        this(shard, id, folder, layout, announced, layoutVersion, 0, null);
    }

    public TableName name() {
        return layout.name();
    }

    /** A catalog table of this table's schema, quoted. */
    public String catalog(String table) {
        return CatalogTables.sql(name().schema(), table);
    }

    /** The key of an object in the table's folder. Even a forged catalog cannot make it leave this schema's prefix. */
    public String key(String objectName) {
        checked(name(), folder);
        return prefix() + checked(name(), objectName);
    }

    /** Checks a segment of a key that was read from the catalog of {@code subject}, which is a table or a schema. */
    public static String checked(Object subject, String segment) {
        if (!SEGMENT.matcher(segment).matches()) {
            throw new ColdgateException("the catalog of " + subject
                    + " names a file outside the table's folder; restore the catalog from a backup");
        }
        return segment;
    }

    /** The start of every key of this table. */
    public String prefix() {
        return ObjectKeys.segment(shard) + "/" + ObjectKeys.segment(name().schema()) + "/" + folder + "/";
    }

    public ArchivedTable asAnnounced() {
        return new ArchivedTable(shard, id, folder, layout, true, layoutVersion, lastColumnId, intent);
    }

    public ArchivedTable withLayout(TableLayout changed) {
        return new ArchivedTable(shard, id, folder, changed, announced, layoutVersion, lastColumnId, intent);
    }
}

package io.coldgate.jobs.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.jobs.JobContext;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Some rows of a table: a tenant's, or those that match a condition. With neither, all. */
public record RowSelection(
        @Nullable String tenant, @Nullable String where) {
    public static final RowSelection ALL = new RowSelection(null, null);

    public String condition(JobContext context, TableLayout layout) {
        if (tenant == null) {
            return Objects.requireNonNullElse(where, "TRUE");
        }
        Column column = tenantColumn(context, layout);
        return column.sql() + " = " + literal(column, tenant);
    }

    public static Column tenantColumn(JobContext context, TableLayout layout) {
        Column column = context.tenantOf(layout);
        if (column == null) {
            throw new ConfigurationException(
                    layout.name() + " has no tenant column; set `tenant` in its settings, or use --where");
        }
        return column;
    }

    /** MySQL would read any word as the number 0, and choose that tenant. */
    private static String literal(Column column, String value) {
        TypeFamily family = column.type().family();
        if (family == TypeFamily.TEXT || family == TypeFamily.ENUM) {
            return Sql.string(value);
        }
        if (family == TypeFamily.BINARY) {
            return value.matches("0x(\\p{XDigit}{2})+")
                    ? "x'" + value.substring(2) + "'"
                    : Sql.string("binary", value.getBytes(UTF_8));
        }
        if ((family == TypeFamily.INTEGER || family == TypeFamily.DECIMAL)
                && value.matches("-?\\d{1,35}(\\.\\d{1,30})?")) {
            return value;
        }
        throw new ConfigurationException("--tenant '" + value.replaceAll("\\s", " ") + "' cannot be compared with "
                + column.sql() + " " + column.type().declared() + "; correct it, or use --where");
    }
}

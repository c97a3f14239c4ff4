package io.coldgate.storage.job;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.storage.ConfigurationException;
import io.coldgate.storage.mysql.Sql;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.table.TableLayout;
import io.coldgate.storage.value.Family;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Some rows of a table: a tenant's, or those that match a condition. With neither, all. */
public record Selection(@Nullable String tenant, @Nullable String where) {
    public static final Selection ALL = new Selection(null, null);

    String condition(JobContext context, TableLayout layout) {
        if (tenant == null) {
            return Objects.requireNonNullElse(where, "TRUE");
        }
        Column column = tenantColumn(context, layout);
        return column.sql() + " = " + literal(column, tenant);
    }

    static Column tenantColumn(JobContext context, TableLayout layout) {
        Column column = context.tenantOf(layout);
        if (column == null) {
            throw new ConfigurationException(
                    layout.name() + " has no tenant column; set `tenant` in its settings, or use --where");
        }
        return column;
    }

    /** MySQL would read any word as the number 0, and choose that tenant. */
    private static String literal(Column column, String value) {
        Family family = column.type().family();
        if (family == Family.TEXT || family == Family.ENUM) {
            return Sql.string(value);
        }
        if (family == Family.BINARY) {
            return value.matches("0x(\\p{XDigit}{2})+")
                    ? "x'" + value.substring(2) + "'"
                    : Sql.string("binary", value.getBytes(UTF_8));
        }
        if ((family == Family.INTEGER || family == Family.DECIMAL) && value.matches("-?\\d{1,35}(\\.\\d{1,30})?")) {
            return value;
        }
        throw new ConfigurationException("--tenant '" + value.replaceAll("\\s", " ") + "' cannot be compared with "
                + column.sql() + " " + column.type().declared() + "; correct it, or use --where");
    }
}

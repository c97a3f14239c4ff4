package io.coldgate.bench.micro;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.coldgate.archive.parquet.ArchiveFileWriter;
import io.coldgate.archive.parquet.Extent;
import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Temporals;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.sql.lexer.Dialect;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;

/** Seeded rows like those of history.sql. Strings are binary, since a collation's weights come from a server. */
public final class SampleHistory {
    public static final Dialect DIALECT = new Dialect(new ServerVersion(false, 80_402), "utf8mb4", false, true);
    public static final String QUERY =
            "SELECT a.id, a.cost FROM app.action_log a WHERE a.base_id = 'appcfcd208495d565' ORDER BY a.id DESC LIMIT 20";

    static final Column ID = column(0, "id", "bigint unsigned");
    static final Column TENANT = column(1, "base_id", "varbinary(17)");
    static final Column REQUEST = column(2, "request_id", "varbinary(32)");

    public static final TableLayout LAYOUT = new TableLayout(
            new TableName("app", "action_log"),
            List.of(
                    ID,
                    TENANT,
                    REQUEST,
                    column(3, "cost", "decimal(10,2)"),
                    column(4, "created_at", "datetime(3)"),
                    column(5, "payload", "blob")),
            List.of(ID),
            TENANT,
            List.of(List.of(REQUEST)));

    private static final int ROW_GROUP_ROWS = 32_768;

    private SampleHistory() {}

    private static Column column(int position, String name, String type) {
        return new Column(position + 1, position, name, ColumnType.of(type), false, false);
    }

    public static Object[] row(long id) {
        Random random = new Random(id);
        HexFormat hex = HexFormat.of();
        String payload =
                "{\"new\": \"In progress %d\", \"old\": \"Waiting for review\", \"field\": \"fld%014x\", \"client\": {\"app\": \"web\", \"build\": 4100}}"
                        .formatted(random.nextInt(1000), random.nextInt(1000));
        return new Object[] {
            id,
            "app%014x".formatted(random.nextInt(200)).getBytes(US_ASCII),
            (hex.toHexDigits(random.nextLong()) + hex.toHexDigits(random.nextLong())).getBytes(US_ASCII),
            random.nextLong(5000),
            Temporals.pack(2024, 2, 29, id * 47_000),
            payload.getBytes(US_ASCII)
        };
    }

    /** A file of one full row group. */
    static ArchiveFileWriter.Written file() {
        return ArchiveFileWriter.write(
                LAYOUT,
                type -> type.heldAsBytes()
                        ? ValueOrder.Natural.BYTES
                        : type.unsigned() ? ValueOrder.Natural.UNSIGNED : ValueOrder.Natural.SIGNED,
                LongStream.rangeClosed(1, ROW_GROUP_ROWS)
                        .mapToObj(SampleHistory::row)
                        .toList());
    }

    static byte[] part(ArchiveFileWriter.Written file, Extent extent) {
        return extent.cut(file.content(), 0, "the sample file");
    }
}

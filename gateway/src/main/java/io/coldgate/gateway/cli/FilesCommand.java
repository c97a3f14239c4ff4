package io.coldgate.gateway.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.scan.ArchiveScanner;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.execution.function.FileListing;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.text.HumanNumbers;
import io.coldgate.gateway.text.TextTable;
import io.coldgate.plan.constant.Constant;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** {@code coldgate files}. */
@CommandLine.Command(
        name = "files",
        description = "List the files that each table uses, or those that hold one tenant's rows.",
        footer = {"%nExample:", "  coldgate files app.action_log --tenant acme"})
final class FilesCommand extends TablesCommand {
    @CommandLine.Option(
            names = "--tenant",
            paramLabel = "T",
            description = "Only the files with this value in the tenant column.")
    @Nullable
    String tenant;

    @Override
    long heapBytesPerShard() {
        return 0;
    }

    @Override
    int run(Configuration configuration, Shard shard) {
        List<TableName> chosen = known(configuration, shard);
        int found = eachFound(shard, chosen, table -> 0);
        List<ArchivedTable> tables = shard.tables().stream()
                .filter(table -> chosen.contains(table.name())
                        && (tenant == null || !names.isEmpty() || table.layout().tenant() != null))
                .toList();
        if (tables.isEmpty() && found == 0) {
            out().println((severalShards() ? shard.name() + ": " : "") + "no files");
        }
        try (ArchiveScanner scanner = new ArchiveScanner(shard.store(), new ArchiveCache(0))) {
            int listed = each(tables, table -> {
                List<FileListing.Entry> entries = FileListing.read(
                        shard, scanner, table, tenant == null ? null : filter(shard, table, tenant), () -> {});
                printTogether(out -> print(out, shard, table, entries));
                ArrayNode files = result(shard, table.name()).putArray("files");
                entries.forEach(entry -> files.addObject()
                        .put(
                                "location",
                                shard.store().locate(table.key(entry.file().name())))
                        .put("state", entry.file().state().name().toLowerCase(Locale.ROOT))
                        .put("rows", entry.file().rows())
                        .put("bytes", entry.file().bytes())
                        .put("tenant_rows", entry.tenantRows()));
                return 0;
            });
            return Math.max(found, listed);
        }
    }

    /** Takes a tenant as {@code restore} and {@code erase} do. */
    private static Filter filter(Shard shard, ArchivedTable table, String typed) {
        Column column = table.layout().tenant();
        if (column == null) {
            throw new ConfigurationException(table.name() + " has no tenant column; leave out --tenant");
        }
        Constant value = new Constant.Text(typed, "utf8mb4", null);
        if (column.type().family() == TypeFamily.BINARY && typed.matches("0x(\\p{XDigit}{2})+")) {
            value = new Constant.Bytes(HexFormat.of().parseHex(typed.substring(2)));
        } else if (column.type().isExactNumber() && typed.matches("-?\\d{1,35}(\\.\\d{1,30})?")) {
            value = new Constant.Exact(new BigDecimal(typed));
        }
        return FileListing.tenantFilter(shard, column, value, ZoneOffset.UTC)
                .orElseThrow(() -> new ConfigurationException("--tenant cannot be compared with " + column.sql() + " "
                        + column.type().declared() + " of " + table.name() + "; correct it"));
    }

    private void print(PrintWriter out, Shard shard, ArchivedTable table, List<FileListing.Entry> entries) {
        out.println(label(shard, table.name()) + ": " + HumanNumbers.count(entries.size(), "file") + ", "
                + HumanNumbers.bytes(entries.stream()
                        .mapToLong(entry -> entry.file().bytes())
                        .sum()));
        if (!entries.isEmpty()) {
            TextTable.print(
                    out,
                    "  ",
                    entries.stream()
                            .map(entry -> List.of(
                                    entry.file().state().name().toLowerCase(Locale.ROOT),
                                    (entry.tenantRows() == null ? "" : HumanNumbers.count(entry.tenantRows()) + " of ")
                                            + HumanNumbers.count(entry.file().rows(), "row"),
                                    HumanNumbers.bytes(entry.file().bytes()),
                                    shard.store().locate(table.key(entry.file().name()))))
                            .toList());
        }
    }
}

package io.coldgate.gateway.cli;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.table.TableName;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/**
 * What a command prints under {@code --json}: one object, at its end. Keys are written out where they are set, since
 * scripts rely on them; docs/commands.md lists them.
 */
final class JsonReport {
    static final String OPTION = "--json";
    private static final int VERSION = 1;

    @CommandLine.Option(names = OPTION, description = "Print one JSON object in place of text.")
    boolean wanted;

    private final List<ObjectNode> results = new ArrayList<>();
    private final List<ObjectNode> errors = new ArrayList<>();
    private final Map<String, ObjectNode> shards = new LinkedHashMap<>();

    /** Fixes the order in which shards are listed. */
    synchronized void orderShards(List<String> names) {
        names.forEach(this::shard);
    }

    /** For what is known of a shard as a whole. */
    synchronized ObjectNode shard(String name) {
        return shards.computeIfAbsent(name, unused -> object().put("name", name));
    }

    /** A new entry of {@code results}, for the caller to fill. */
    ObjectNode result(String shard, TableName table) {
        return add(results, shard, table);
    }

    ObjectNode error(@Nullable String shard, @Nullable TableName table, String message) {
        return add(errors, shard, table).put("message", message);
    }

    void error(@Nullable String shard, @Nullable TableName table, Exception failure) {
        error(
                shard,
                table,
                failure instanceof ColdgateException
                        ? String.valueOf(failure.getMessage())
                        : "internal error: " + failure);
    }

    /** Keeps nothing unless it is wanted, as a gateway's schedule runs commands for ever. */
    private synchronized ObjectNode add(List<ObjectNode> list, @Nullable String shard, @Nullable TableName table) {
        ObjectNode entry = object().put("shard", shard)
                .put("schema", table == null ? null : table.schema())
                .put("table", table == null ? null : table.name());
        if (wanted) {
            list.add(entry);
        }
        return entry;
    }

    synchronized void print(PrintWriter out, String command, int status) {
        if (wanted) {
            ObjectNode root =
                    object().put("version", VERSION).put("command", command).put("exit_status", status);
            root.putArray("results").addAll(byShard(results));
            root.putArray("errors").addAll(byShard(errors));
            root.putArray("shards").addAll(shards.values());
            out.println(root.toPrettyString());
        }
    }

    private List<ObjectNode> byShard(List<ObjectNode> entries) {
        List<String> order = new ArrayList<>(shards.keySet());
        return entries.stream()
                .sorted(Comparator.comparingInt(
                        entry -> order.indexOf(entry.get("shard").textValue())))
                .toList();
    }

    private static ObjectNode object() {
        return JsonNodeFactory.instance.objectNode();
    }
}

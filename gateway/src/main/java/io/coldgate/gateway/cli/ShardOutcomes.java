package io.coldgate.gateway.cli;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.error.ConfigurationException;
import java.io.PrintWriter;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntSupplier;
import java.util.stream.Collectors;

/** How a command ended on each shard. */
final class ShardOutcomes {
    private final List<String> shards;
    private final boolean named;
    private final PrintWriter err;
    private final JsonReport json;
    private final Map<String, Integer> statuses = new ConcurrentHashMap<>();
    private final Set<String> leftOut = ConcurrentHashMap.newKeySet();

    /** Reported at the end, since a mistake in the command is the same on every shard. */
    private final Map<String, String> mistakes = new ConcurrentHashMap<>();

    /** @param named whether messages say which shard they are about */
    ShardOutcomes(List<String> shards, boolean named, PrintWriter err, JsonReport json) {
        this.shards = shards;
        this.named = named;
        this.err = err;
        this.json = json;
        json.orderShards(shards);
    }

    /** Runs a shard's work, which returns its exit status. */
    void attempt(String shard, IntSupplier work) {
        try {
            statuses.put(shard, work.getAsInt());
        } catch (ConfigurationException e) {
            leftOut.add(shard);
            json.error(shard, null, e);
            mistakes.put(shard, String.valueOf(e.getMessage()));
            statuses.put(shard, Main.WRONG_USAGE);
        } catch (RuntimeException e) {
            leftOut.add(shard);
            json.error(shard, null, e);
            statuses.put(shard, Main.report(named ? shard + ": " : "", e, err));
        }
    }

    /** In the configuration's order. */
    List<String> shards() {
        return shards;
    }

    /** Whether the work could not begin there, or was cut off as a whole. */
    boolean isLeftOut(String shard) {
        return leftOut.contains(shard);
    }

    /** Says which shards the result covers, and returns the worst exit status. */
    int conclude(PrintWriter out) {
        statuses.forEach(
                (shard, status) -> json.shard(shard).put("exit_status", status).put("left_out", isLeftOut(shard)));
        Map<String, List<String>> sharing = shards.stream()
                .filter(mistakes::containsKey)
                .collect(Collectors.groupingBy(mistakes::get, LinkedHashMap::new, Collectors.toList()));
        boolean oneMistake = sharing.size() == 1 && mistakes.size() == shards.size();
        sharing.forEach((message, where) ->
                err.println("coldgate: " + (oneMistake ? "" : String.join(", ", where) + ": ") + message));
        if (shards.size() > 1 && !oneMistake) {
            out.println(summary());
        }
        return Collections.max(statuses.values());
    }

    private String summary() {
        List<String> failed = shards.stream()
                .filter(shard -> statuses.getOrDefault(shard, 0) != 0)
                .toList();
        if (failed.isEmpty()) {
            return "done on all " + shards.size() + " shards";
        }
        String missing = failed.stream().filter(this::isLeftOut).collect(joining(", "));
        String troubled = failed.stream().filter(shard -> !isLeftOut(shard)).collect(joining(", "));
        return "done on " + (shards.size() - failed.size()) + " of " + shards.size() + " shards"
                + (missing.isEmpty() ? "" : "; left out: " + missing)
                + (troubled.isEmpty() ? "" : "; problems on: " + troubled)
                + "; to repeat, add --shard " + String.join(",", failed);
    }
}

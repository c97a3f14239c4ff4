package io.coldgate.planner.route;

import io.coldgate.planner.function.Fleet;
import io.coldgate.planner.read.Reading;
import io.coldgate.storage.job.TableSettings;
import io.coldgate.storage.mysql.ServerVersion;
import io.coldgate.storage.table.TableName;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** Everything that the sessions of one shard share. */
public record Engine(
        Reading reading,
        KnowledgeKeeper keeper,
        Map<TableName, TableSettings> configured,
        Settler settler,
        Kills kills,
        Rehearsal rehearsal,
        Fleet fleet)
        implements AutoCloseable {
    /**
     * Reads the catalog, and starts keeping it fresh.
     *
     * @param address where the gateway listens */
    public static Engine start(Reading reading, Collection<TableSettings> tables, String address, Fleet fleet) {
        Set<TableName> trusted =
                tables.stream().flatMap(table -> table.acknowledged().stream()).collect(Collectors.toSet());
        KnowledgeKeeper keeper = new KnowledgeKeeper(
                reading.shard(),
                reading.scanner().cache(),
                address,
                trusted,
                tables.stream().map(TableSettings::name).collect(Collectors.toSet()));
        Map<TableName, TableSettings> configured = new ConcurrentHashMap<>();
        Engine engine = new Engine(
                reading,
                keeper,
                configured,
                new Settler(reading.shard(), keeper),
                new Kills(reading.shard().server()),
                new Rehearsal(reading, keeper, configured),
                fleet);
        engine.configure(tables);
        return engine;
    }

    /** Takes the tables of a configuration that was read again, but for their acknowledgements. */
    public void configure(Collection<TableSettings> tables) {
        tables.forEach(table -> configured.put(table.name(), table));
        configured.keySet().retainAll(tables.stream().map(TableSettings::name).collect(Collectors.toSet()));
    }

    public ServerVersion version() {
        return reading.shard().server().version();
    }

    @Override
    public void close() {
        rehearsal.close();
        kills.close();
        settler.close();
        keeper.close();
    }
}

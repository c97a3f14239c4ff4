package io.coldgate.jobs.snapshot;

import io.coldgate.archive.store.StoreLocation;
import io.coldgate.core.error.ConfigurationException;
import java.util.List;
import java.util.Optional;

/**
 * Finds each shard's export. With several shards it goes by their names, and never guesses.
 *
 * @param location has {@code {shard}} in it, or a folder for each shard, or is one export
 * @param several whether the configuration has several shards
 * @param chosen whether the operator has named one of them
 */
public record ShardExports(StoreLocation location, boolean several, boolean chosen) {
    private static final String PLACEHOLDER = "{shard}";

    public SnapshotExport open(String shard) {
        if (location.path().contains(PLACEHOLDER)) {
            return SnapshotExport.open(
                    new StoreLocation(location.bucket(), location.path().replace(PLACEHOLDER, shard), location.s3()));
        }
        Optional<List<String>> folders = SnapshotExport.foldersUnlessAt(location);
        if (folders.filter(names -> names.contains(shard)).isPresent()) {
            return SnapshotExport.open(location.child(shard));
        }
        if (several && (folders.isPresent() || !chosen)) {
            throw new ConfigurationException(
                    folders.isPresent()
                            ? location + " is no export, and has no folder named after the shard; put " + PLACEHOLDER
                                    + " where the address has a shard's name, or give one export and its --shard"
                            : location
                                    + " is the export of one shard, and there are several; say which with --shard, or put "
                                    + PLACEHOLDER + " where the address has a shard's name");
        }
        return SnapshotExport.open(location);
    }
}

package io.coldgate.storage.export;

import io.coldgate.storage.ConfigurationException;
import io.coldgate.storage.store.Location;
import java.util.List;
import java.util.Optional;

/**
 * Which export is a shard's. Among several shards that goes by name, and nothing is guessed.
 *
 * @param location has {@code {shard}} in it, or a folder for each shard, or is one export
 * @param several whether the configuration has several shards
 * @param chosen whether the operator has named one of them
 */
public record ShardExports(Location location, boolean several, boolean chosen) {
    private static final String PLACEHOLDER = "{shard}";

    public Export open(String shard) {
        if (location.path().contains(PLACEHOLDER)) {
            return Export.open(
                    new Location(location.bucket(), location.path().replace(PLACEHOLDER, shard), location.s3()));
        }
        Optional<List<String>> folders = Export.foldersUnlessAt(location);
        if (folders.filter(names -> names.contains(shard)).isPresent()) {
            return Export.open(location.child(shard));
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
        return Export.open(location);
    }
}
